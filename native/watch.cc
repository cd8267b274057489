// Calls a handler while a descriptor is readable.
#include <fcntl.h>

#include "exports.h"
#include "loop.h"

namespace saltbox {
namespace {

class Watch final : public Source {
 public:
  Watch(Napi::Function onReadable, int ownFd)
      : Source(onReadable.Env(), ownFd), onReadable_(Napi::Persistent(onReadable)) {}

  void onEvents(uint32_t) override { callHandler(onReadable_); }

 private:
  Napi::FunctionReference onReadable_;
};

Napi::Value watchReadable(const Call& call) {
  const int fd = toDescriptor(call[0]);
  const Napi::Function onReadable = toFunction(call[1], "onReadable");
  Loop& loop = Loop::of(call.Env());
  // With a copy of its own, a watch cannot be confused by the caller's number being closed and used again.
  const int copy = check(call.Env(), "dup", fcntl(fd, F_DUPFD_CLOEXEC, 0));
  const SourceId id = loop.add(std::make_unique<Watch>(onReadable, copy));

  Napi::Object watch = Napi::Object::New(call.Env());
  define(watch, "stop", [&loop, id](const Call&) {
    if (Source* source = loop.find(id)) loop.retire(*source);
  });
  return watch;
}

}  // namespace

void exportWatch(Napi::Object addon) { define(addon, "watchReadable", watchReadable); }

}  // namespace saltbox
