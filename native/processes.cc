// Learning that a process has ended, and how.
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <climits>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

// These are newer than the kernel headers that we may be built with, and the same on every architecture.
constexpr long kPidfdOpen = 434;
constexpr uint64_t kPidfdInfoExit = 1 << 3;
struct PidfdInfo {
  uint64_t mask;
  uint64_t cgroup;
  uint32_t ids[11];
  int32_t waitStatus;
};
constexpr unsigned long kPidfdGetInfo = _IOWR(0xFF, 11, PidfdInfo);

pid_t toPid(Napi::Value value) { return static_cast<pid_t>(toInteger(value, "A pid", 1, INT_MAX)); }

Napi::Value exitStatus(Napi::Env env, int status) {
  Napi::Object result = Napi::Object::New(env);
  result.Set("code", WIFEXITED(status) ? Napi::Number::New(env, WEXITSTATUS(status)) : env.Undefined());
  result.Set("signal", WIFSIGNALED(status) ? Napi::Number::New(env, WTERMSIG(status)) : env.Undefined());
  return result;
}

Napi::Value reap(const Call& call) {
  int status = 0;
  const pid_t ended = check(call.Env(), "waitpid", waitpid(toPid(call[0]), &status, WNOHANG));
  return ended == 0 ? call.Env().Undefined() : exitStatus(call.Env(), status);
}

Napi::Value openPidfd(const Call& call) {
  const long fd = syscall(kPidfdOpen, toPid(call[0]), 0);
  // Older container runtimes answer EPERM to any call that they do not know.
  if (fd < 0 && (errno == ENOSYS || errno == EPERM)) return call.Env().Undefined();
  return Napi::Number::New(call.Env(), static_cast<double>(check(call.Env(), "pidfd_open", fd)));
}

Napi::Value pidfdExitStatus(const Call& call) {
  PidfdInfo info{};
  info.mask = kPidfdInfoExit;
  const int result = ioctl(toDescriptor(call[0]), kPidfdGetInfo, &info);
  if (result < 0 && errno == EBADF) throw systemError(call.Env(), "ioctl", errno);
  if (result < 0 || !(info.mask & kPidfdInfoExit)) return call.Env().Undefined();
  return exitStatus(call.Env(), info.waitStatus);
}

// Whoever started us may have left SIGCHLD ignored, and then the kernel discards our children's statuses.
void keepExitStatuses() {
  struct sigaction current {};
  if (sigaction(SIGCHLD, nullptr, &current) == 0 && current.sa_handler == SIG_IGN) signal(SIGCHLD, SIG_DFL);
}

}  // namespace

void exportProcesses(Napi::Object addon) {
  keepExitStatuses();
  define(addon, "reap", reap);
  define(addon, "openPidfd", openPidfd);
  define(addon, "pidfdExitStatus", pidfdExitStatus);
}

}  // namespace saltbox
