// A framed connection: its limits, its deadlines and the reason for its end.
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>

#include "exports.h"
#include "loop.h"
#include "outbox.h"

namespace saltbox {
namespace {

// After this long, a connection that has more to read yields to the others.
constexpr double kReadMsPerTurn = 1;

struct Limits {
  size_t frameBytesMax;
  size_t outboxBytesMax;
  int readMsMax;
  int writeMsMax;
};

Limits toLimits(Napi::Value value) {
  constexpr int64_t kSafeIntegerMax = (int64_t{1} << 53) - 1;
  const Napi::Object limits = toObject(value, "limits");
  return {static_cast<size_t>(toInteger(limits.Get("frameBytesMax"), "frameBytesMax", 0, kSafeIntegerMax)),
          static_cast<size_t>(toInteger(limits.Get("outboxBytesMax"), "outboxBytesMax", 0, kSafeIntegerMax)),
          toMilliseconds(limits.Get("readMsMax"), "readMsMax", 1),
          toMilliseconds(limits.Get("writeMsMax"), "writeMsMax", 1)};
}

struct Handlers {
  explicit Handlers(Napi::Object object)
      : onFrame(toMethod(object, "onFrame")),
        onDrain(toMethod(object, "onDrain")),
        onClose(toMethod(object, "onClose")) {}

  Napi::FunctionReference onFrame;
  Napi::FunctionReference onDrain;
  Napi::FunctionReference onClose;
};

// The time that a peer is allowed, spent a slice at a time. However long this process is stopped or busy, the peer
// loses one slice at most.
class Allowance {
 public:
  void start(int totalMs) {
    sliceMs_ = static_cast<double>(totalMs) / kSlices;
    slicesLeft_ = kSlices;
    dueMs_ = steadyMs() + sliceMs_;
  }
  void stop() { dueMs_ = 0; }
  // Zero when stopped.
  double dueMs() const { return dueMs_; }

  // Spends the current slice if it is over, and says whether that was the last.
  bool runsOut() {
    const double nowMs = steadyMs();
    if (dueMs_ == 0 || nowMs < dueMs_) return false;
    dueMs_ = nowMs + sliceMs_;
    return --slicesLeft_ == 0;
  }

 private:
  static constexpr int kSlices = 4;
  double sliceMs_ = 0;
  int slicesLeft_ = 0;
  double dueMs_ = 0;
};

class Connection final : public Source {
 public:
  Connection(Napi::Env env, int socket, Limits limits, Handlers handlers)
      : Source(env, socket), limits_(limits), handlers_(std::move(handlers)) {}

  // Says whether the frame was accepted.
  bool write(const std::vector<Napi::Value>& parts, uint32_t size) {
    // The reader may have made room since the last turn.
    if (canWrite() && wouldOverflow(size)) flush();
    if (canWrite() && wouldOverflow(size)) close("outbox-full");
    if (!canWrite()) return false;
    const bool isFirstInLine = outbox_.pendingBytes() == 0;
    outbox_.push(parts, size);
    if (isFirstInLine) flush();
    schedule();
    return canWrite();
  }

  size_t pendingBytes() const { return outbox_.pendingBytes(); }

  // A wait that is under way starts again if its limit changes.
  void setLimits(Limits limits) {
    if (reading_.dueMs() != 0 && limits.readMsMax != limits_.readMsMax) reading_.start(limits.readMsMax);
    if (writing_.dueMs() != 0 && limits.writeMsMax != limits_.writeMsMax) writing_.start(limits.writeMsMax);
    limits_ = limits;
    schedule();
  }

  // JavaScript hears of it from `onDeadline`, and so never from inside a call of its own.
  void close(const char* reason) {
    if (closeReason_) return;
    closeReason_ = reason;
    closeDescriptor();
    reader_.discard();
    outbox_.clear();
    setDeadline(steadyMs());
  }

  void onEvents(uint32_t events) override {
    if (events & ~EPOLLIN) resumeWriting();
    if (events & ~EPOLLOUT) readFrames();
    schedule();
  }

  void onDeadline() override {
    if (closeReason_) {
      Loop::of(env()).retire(*this);
      callHandler(handlers_.onClose, {Napi::String::New(env(), closeReason_)});
      return;
    }
    // The peer may have done its part while we were not looking.
    resumeWriting();
    readFrames();
    if (writing_.runsOut()) close("write-deadline");
    if (reading_.runsOut()) close("read-deadline");
    schedule();
  }

 private:
  bool canWrite() const { return !closeReason_ && !peerGone_; }

  bool wouldOverflow(size_t size) const {
    return pendingBytes() > 0 && pendingBytes() + kFrameHeaderBytes + size > limits_.outboxBytesMax;
  }

  void readFrames() {
    const double yieldAtMs = steadyMs() + kReadMsPerTurn;
    while (!closeReason_ && readOnce() && steadyMs() < yieldAtMs) continue;
    if (reader_.midFrame() && reading_.dueMs() == 0) reading_.start(limits_.readMsMax);
  }

  // Says whether there may be more.
  bool readOnce() {
    switch (reader_.read(fd(), limits_.frameBytesMax)) {
      case FrameReader::Step::Progress:
        return true;
      case FrameReader::Step::Whole:
        reading_.stop();
        callHandler(handlers_.onFrame, {reader_.take(env())});
        return true;
      case FrameReader::Step::WouldBlock:
        break;
      case FrameReader::Step::End:
        close(reader_.midFrame() ? "peer-closed-mid-frame" : "peer-closed");
        break;
      case FrameReader::Step::TooLarge:
        close("frame-too-large");
        break;
      case FrameReader::Step::Failed:
        close("io-error");
        break;
    }
    return false;
  }

  void flush() {
    switch (outbox_.flush(fd())) {
      case Outbox::Flush::Emptied:
        writing_.stop();
        break;
      case Outbox::Flush::Progress:
        writing_.start(limits_.writeMsMax);
        awaitRoom(true);
        break;
      case Outbox::Flush::WouldBlock:
        if (writing_.dueMs() == 0) writing_.start(limits_.writeMsMax);
        awaitRoom(true);
        break;
      case Outbox::Flush::PeerGone:
        abandonWriting();
        break;
      case Outbox::Flush::Failed:
        close("io-error");
        break;
    }
  }

  void resumeWriting() {
    if (!canWrite() || !awaitingRoom_) return;
    flush();
    if (!canWrite() || pendingBytes() > 0) return;
    awaitRoom(false);
    callHandler(handlers_.onDrain);
  }

  // What the peer sent before it left, perhaps its reason, is still delivered. Reading then comes to the end.
  void abandonWriting() {
    peerGone_ = true;
    outbox_.clear();
    writing_.stop();
    awaitRoom(false);
    shutdown(fd(), SHUT_RD);
  }

  void awaitRoom(bool awaiting) {
    if (awaiting != awaitingRoom_) listenFor(awaiting ? EPOLLIN | EPOLLOUT : EPOLLIN);
    awaitingRoom_ = awaiting;
  }

  void schedule() {
    if (closeReason_) return;
    const double readMs = reading_.dueMs();
    const double writeMs = writing_.dueMs();
    setDeadline(readMs != 0 && writeMs != 0 ? std::min(readMs, writeMs) : std::max(readMs, writeMs));
  }

  Limits limits_;
  Handlers handlers_;
  FrameReader reader_;
  Outbox outbox_;
  Allowance reading_;
  Allowance writing_;
  bool awaitingRoom_ = false;
  bool peerGone_ = false;
  const char* closeReason_ = nullptr;
};

Connection* findConnection(const Call& call, SourceId id) {
  return static_cast<Connection*>(Loop::of(call.Env()).find(id));
}

Napi::Value writeFrame(const Call& call, SourceId id) {
  const auto parts = toList(call[0], "parts");
  size_t size = 0;
  for (Napi::Value part : parts) size += toBytes(part, "A part").size;
  if (size > UINT32_MAX) throw Napi::RangeError::New(call.Env(), "A frame must be smaller than 4 GiB");
  Connection* connection = findConnection(call, id);
  return Napi::String::New(call.Env(), connection && connection->write(parts, size) ? "queued" : "closed");
}

int toStreamSocket(Napi::Value value) {
  const int fd = toDescriptor(value);
  int type = 0;
  socklen_t size = sizeof type;
  check(value.Env(), "getsockopt", getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &size));
  if (type != SOCK_STREAM) throw systemError(value.Env(), "getsockopt", EPROTOTYPE);
  return fd;
}

Napi::Value openFramed(const Call& call) {
  const int socket = toStreamSocket(call[0]);
  const Limits initialLimits = toLimits(call[1]);
  Handlers handlers(toObject(call[2], "handlers"));
  Loop& loop = Loop::of(call.Env());
  const SourceId id = loop.add(std::make_unique<Connection>(call.Env(), socket, initialLimits, std::move(handlers)));

  Napi::Object object = Napi::Object::New(call.Env());
  define(object, "write", [id](const Call& inner) { return writeFrame(inner, id); });
  define(object, "pendingBytes", [id](const Call& inner) {
    const Connection* connection = findConnection(inner, id);
    return Napi::Number::New(inner.Env(), connection ? static_cast<double>(connection->pendingBytes()) : 0);
  });
  define(object, "setLimits", [id](const Call& inner) {
    const Limits limits = toLimits(inner[0]);
    if (Connection* connection = findConnection(inner, id)) connection->setLimits(limits);
  });
  define(object, "close", [id](const Call& inner) {
    if (Connection* connection = findConnection(inner, id)) connection->close("closed");
  });
  return object;
}

}  // namespace

void exportFramed(Napi::Object addon) { define(addon, "openFramed", openFramed); }

}  // namespace saltbox
