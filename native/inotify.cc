// The three calls of inotify. Its events are read from the descriptor like any other bytes.
#include <sys/inotify.h>

#include <climits>

#include "binding.h"
#include "exports.h"

namespace saltbox {
namespace {

Napi::Value openInotify(const Call& call) {
  return Napi::Number::New(call.Env(), check(call.Env(), "inotify_init1", inotify_init1(IN_NONBLOCK | IN_CLOEXEC)));
}

Napi::Value addInotifyWatch(const Call& call) {
  const int fd = toDescriptor(call[0]);
  const std::string path = toCText(call[1], "path");
  const auto mask = static_cast<uint32_t>(toInteger(call[2], "mask", 1, UINT32_MAX));
  const int watch = check(call.Env(), "inotify_add_watch", inotify_add_watch(fd, path.c_str(), mask), path);
  return Napi::Number::New(call.Env(), watch);
}

void removeInotifyWatch(const Call& call) {
  const int fd = toDescriptor(call[0]);
  const auto watch = static_cast<int>(toInteger(call[1], "watch", 0, INT_MAX));
  if (inotify_rm_watch(fd, watch) < 0 && errno != EINVAL) throw systemError(call.Env(), "inotify_rm_watch", errno);
}

}  // namespace

void exportInotify(Napi::Object addon) {
  define(addon, "openInotify", openInotify);
  define(addon, "addInotifyWatch", addInotifyWatch);
  define(addon, "removeInotifyWatch", removeInotifyWatch);
}

}  // namespace saltbox
