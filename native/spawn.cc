// Starting programs with vfork, whose cost does not grow with our memory.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <charconv>
#include <optional>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

// Newer than the kernel headers that we may be built with, and the same on every architecture.
constexpr long kCloseRange = 436;

// Texts in the form that execve takes.
class TextArray {
 public:
  TextArray(Napi::Value list, const char* what, const char* whatItem) {
    for (Napi::Value item : toList(list, what)) texts_.push_back(toCText(item, whatItem));
    for (std::string& text : texts_) pointers_.push_back(text.data());
    pointers_.push_back(nullptr);
  }
  TextArray(const TextArray&) = delete;

  char* const* get() const { return pointers_.data(); }

 private:
  std::vector<std::string> texts_;
  std::vector<char*> pointers_;
};

struct Credentials {
  uid_t uid;
  gid_t gid;
  std::vector<gid_t> groups;
};

// The largest value is left out, because to the kernel it means "leave it as it is".
id_t toId(Napi::Value value, const char* what) { return static_cast<id_t>(toInteger(value, what, 0, UINT32_MAX - 1)); }

Credentials toCredentials(Napi::Object user) {
  Credentials result{toId(user.Get("uid"), "uid"), toId(user.Get("gid"), "gid"), {}};
  for (Napi::Value gid : toList(user.Get("groups"), "groups")) result.groups.push_back(toId(gid, "A group"));
  return result;
}

// Each signal costs the child a system call. JavaScript has no names for the real-time ones, so they stay as they are
// found the first time: at their defaults, unless whoever started us had one ignored.
int lastSignalToReset() {
  static const int last = [] {
    for (int number = SIGRTMAX; number >= SIGRTMIN; number--) {
      struct sigaction action {};
      if (sigaction(number, nullptr, &action) < 0 || action.sa_handler != SIG_DFL) return number;
    }
    return SIGSYS;
  }();
  return last;
}

// All that the child needs, made ready beforehand.
struct Launch {
  explicit Launch(Napi::Object request)
      : path(toCText(request.Get("path"), "A program's path")),
        argv(request.Get("argv"), "argv", "A program's argument"),
        environment(request.Get("env"), "env", "An environment variable") {
    if (!argv.get()[0]) throw Napi::RangeError::New(request.Env(), "argv must not be empty");
    for (Napi::Value fd : toList(request.Get("fds"), "fds")) fds.push_back(toDescriptor(fd));
    const std::string isolation = toText(request.Get("isolation"), "isolation");
    ownGroup = isolation == "group";
    ownSession = isolation == "session";
    if (!ownGroup && !ownSession && isolation != "none") {
      throw Napi::RangeError::New(request.Env(), "isolation must be none, group or session");
    }
    if (Napi::Value value = request.Get("cwd"); !value.IsUndefined()) cwd = toCText(value, "A working folder");
    if (Napi::Value value = request.Get("umask"); !value.IsUndefined()) mask = toInteger(value, "umask", 0, 07777);
    if (Napi::Value value = request.Get("user"); !value.IsUndefined()) user = toCredentials(toObject(value, "user"));
    if (Napi::Value value = request.Get("announceFd"); !value.IsUndefined()) announceFd = toDescriptor(value);
  }

  std::string path;
  TextArray argv;
  TextArray environment;
  std::vector<int> fds;
  bool ownGroup = false;
  bool ownSession = false;
  std::optional<std::string> cwd;
  std::optional<mode_t> mask;
  std::optional<Credentials> user;
  std::optional<int> announceFd;
  int lastSignal = lastSignalToReset();

  // Written by the child, which shares our memory.
  const char* volatile failedStep = nullptr;
  volatile int failedErrno = 0;
};

// From here to `startChild`, code runs in the child. Our other threads are still running in the same memory, so it
// must not allocate, lock or throw.

bool announcePid(int fd) {
  char line[16];
  char* const end = std::to_chars(line, line + sizeof line - 1, getpid()).ptr;
  *end = '\n';
  return write(fd, line, end + 1 - line) > 0;
}

bool placeDescriptors(std::vector<int>& fds) {
  const int count = static_cast<int>(fds.size());
  // A closed source must fail now, before a copy can take its number.
  for (int fd : fds) {
    if (fcntl(fd, F_GETFD) < 0) return false;
  }
  // A source that lies among the targets moves away first, or it could be overwritten before its turn.
  for (int& fd : fds) {
    if (fd < count && (fd = fcntl(fd, F_DUPFD_CLOEXEC, count)) < 0) return false;
  }
  for (int target = 0; target < count; target++) {
    if (dup2(fds[target], target) < 0) return false;
  }
  return true;
}

// For kernels before 5.9.
bool closeListedDescriptors(int first) {
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return false;
  alignas(dirent64) char listing[4096];
  long size;
  while ((size = syscall(SYS_getdents64, folder, listing, sizeof listing - sizeof(dirent64))) > 0) {
    for (long at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(listing + at);
      at += entry->d_reclen;
      if (entry->d_name[0] == '.') continue;
      int fd = 0;
      for (const char* digit = entry->d_name; *digit; digit++) fd = fd * 10 + (*digit - '0');
      if (fd >= first && fd != folder) close(fd);
    }
  }
  return size == 0;
}

void resetSignals(int last) {
  struct sigaction byDefault {};
  byDefault.sa_handler = SIG_DFL;
  for (int number = 1; number <= last; number++) sigaction(number, &byDefault, nullptr);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

// Returns only on failure, with the name of the step.
const char* becomeProgram(Launch& launch) {
  if (launch.ownSession && setsid() < 0) return "setsid";
  if (launch.ownGroup && setpgid(0, 0) < 0) return "setpgid";
  if (launch.announceFd && !announcePid(*launch.announceFd)) return "write";
  if (!placeDescriptors(launch.fds)) return "dup2";
  const int unused = static_cast<int>(launch.fds.size());
  if (syscall(kCloseRange, unused, ~0U, 0) < 0 && !closeListedDescriptors(unused)) return "close";
  if (launch.mask) umask(*launch.mask);
  if (const auto& user = launch.user) {
    // The C library's wrappers would change every thread of the parent too. The kernel keeps the new user out of the
    // shared memory by marking it not dumpable, so from then on this process leaves no core file.
    if (syscall(SYS_setgroups, user->groups.size(), user->groups.data()) < 0) return "setgroups";
    if (syscall(SYS_setresgid, user->gid, user->gid, user->gid) < 0) return "setgid";
    if (syscall(SYS_setresuid, user->uid, user->uid, user->uid) < 0) return "setuid";
  }
  // Only now, so that the user cannot be put in a folder that is closed to them.
  if (launch.cwd && chdir(launch.cwd->c_str()) < 0) return "chdir";
  resetSignals(launch.lastSignal);
  execve(launch.path.c_str(), launch.argv.get(), launch.environment.get());
  return "execve";
}

// Not inlined, so that the child cannot disturb the variables of our caller.
__attribute__((noinline)) pid_t startChild(Launch& launch) {
  const pid_t pid = vfork();
  if (pid != 0) return pid;
  launch.failedStep = becomeProgram(launch);
  launch.failedErrno = errno;
  _exit(127);
}

Napi::Value spawn(const Call& call) {
  Launch launch(toObject(call[0], "The request"));
  // None of our signal handlers may run in the child.
  const BlockedSignals blocked;
  const pid_t pid = check(call.Env(), "vfork", startChild(launch));
  if (!launch.failedStep) return Napi::Number::New(call.Env(), pid);

  waitpid(pid, nullptr, 0);
  const std::string step = launch.failedStep;
  throw systemError(call.Env(), step.c_str(), launch.failedErrno, step == "chdir" ? *launch.cwd : launch.path);
}

}  // namespace

void exportSpawn(Napi::Object addon) { define(addon, "spawn", spawn); }

}  // namespace saltbox
