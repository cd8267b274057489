// Pipes, descriptor flags, waiting, locks and the boot clock.
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

Napi::Value makePipe(const Call& call) {
  int ends[2];
  check(call.Env(), "pipe", pipe2(ends, O_CLOEXEC));
  return numberList(call.Env(), ends);
}

void setNonblocking(const Call& call) {
  const int fd = toDescriptor(call[0]);
  const int flags = check(call.Env(), "fcntl", fcntl(fd, F_GETFL));
  check(call.Env(), "fcntl", fcntl(fd, F_SETFL, flags | O_NONBLOCK));
}

void setCloseOnExec(const Call& call) { check(call.Env(), "fcntl", fcntl(toDescriptor(call[0]), F_SETFD, FD_CLOEXEC)); }

Napi::Value pollDescriptors(const Call& call) {
  const auto fds = toList(call[0], "fds");
  const auto events = toList(call[1], "events");
  const int timeoutMs = toMilliseconds(call[2], "timeoutMs", -1);
  if (fds.size() != events.size()) throw Napi::RangeError::New(call.Env(), "fds and events must be equally long");
  std::vector<pollfd> entries(fds.size());
  for (size_t index = 0; index < fds.size(); index++) {
    entries[index].fd = static_cast<int>(toInteger(fds[index], "A descriptor", -1, INT_MAX));
    entries[index].events = static_cast<short>(toInteger(events[index], "An event mask", 0, SHRT_MAX));
  }

  const double endMs = steadyMs() + timeoutMs;
  check(call.Env(), "poll", retryInterrupted([&] {
          const double leftMs = timeoutMs < 0 ? -1 : std::clamp<double>(std::ceil(endMs - steadyMs()), 0, timeoutMs);
          return poll(entries.data(), entries.size(), static_cast<int>(leftMs));
        }));

  std::vector<short> results;
  for (const pollfd& entry : entries) results.push_back(entry.revents);
  return numberList(call.Env(), results);
}

Napi::Value tryLock(const Call& call) {
  const int fd = toDescriptor(call[0]);
  const bool locked = retryInterrupted([&] { return flock(fd, LOCK_EX | LOCK_NB); }) == 0;
  if (!locked && errno != EWOULDBLOCK) throw systemError(call.Env(), "flock", errno);
  return Napi::Boolean::New(call.Env(), locked);
}

Napi::Value bootClockMs(const Call& call) { return Napi::Number::New(call.Env(), clockMs(CLOCK_BOOTTIME)); }

Napi::Value monotonicClockMs(const Call& call) { return Napi::Number::New(call.Env(), steadyMs()); }

}  // namespace

void exportDescriptors(Napi::Object addon) {
  define(addon, "pipe", makePipe);
  define(addon, "setNonblocking", setNonblocking);
  define(addon, "setCloseOnExec", setCloseOnExec);
  define(addon, "poll", pollDescriptors);
  define(addon, "tryLock", tryLock);
  define(addon, "bootClockMs", bootClockMs);
  define(addon, "monotonicClockMs", monotonicClockMs);
}

}  // namespace saltbox
