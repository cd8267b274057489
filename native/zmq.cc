// ZeroMQ sockets. Nothing here blocks.
#include <algorithm>
#include <climits>
#include <list>

#include "buffers.h"
#include "exports.h"
#include "libzmq.h"
#include "system.h"

namespace saltbox {
namespace {

constexpr uint32_t kFramesKeptMax = 16;

class ZmqFrame final : public Storage {
 public:
  explicit ZmqFrame(const Libzmq& zmq) : zmq_(zmq) { zmq_.zmq_msg_init(&message_); }
  ZmqFrame(const Libzmq& zmq, const std::vector<Napi::Value>& parts, Napi::Env env) : zmq_(zmq) {
    size_t size = 0;
    for (Napi::Value part : parts) size += toBytes(part, "A part").size;
    check(env, "zmq_msg_init_size", zmq_.zmq_msg_init_size(&message_, size));
    uint8_t* end = bytes().data;
    for (Napi::Value part : parts) {
      const Bytes source = toBytes(part, "A part");
      end = std::copy_n(source.data, source.size, end);
    }
  }
  ZmqFrame(const ZmqFrame&) = delete;
  ~ZmqFrame() override { zmq_.zmq_msg_close(&message_); }

  zmq_msg_t* get() { return &message_; }
  Bytes bytes() override { return {static_cast<uint8_t*>(zmq_.zmq_msg_data(&message_)), zmq_.zmq_msg_size(&message_)}; }

 private:
  const Libzmq& zmq_;
  zmq_msg_t message_;
};

int toInt(Napi::Value value, const char* what) { return static_cast<int>(toInteger(value, what, INT_MIN, INT_MAX)); }

// A socket stays open until it is closed, whether or not JavaScript still refers to it.
class ZmqSocket final : public Napi::ObjectWrap<ZmqSocket> {
 public:
  static Napi::Function defineClass(Napi::Env env) {
    return DefineClass(env, "ZmqSocket",
                       {InstanceMethod<&ZmqSocket::setOption>("setOption"),
                        InstanceMethod<&ZmqSocket::getIntOption>("getIntOption"),
                        InstanceMethod<&ZmqSocket::bind>("bind"), InstanceMethod<&ZmqSocket::connect>("connect"),
                        InstanceMethod<&ZmqSocket::monitor>("monitor"), InstanceMethod<&ZmqSocket::send>("send"),
                        InstanceMethod<&ZmqSocket::receive>("receive"), InstanceMethod<&ZmqSocket::close>("close")});
  }

  explicit ZmqSocket(const Call& call) : ObjectWrap(call), zmq_(libzmq(call.Env())) {
    const int type = toInt(call[0], "type");
    // The first socket starts libzmq's threads.
    const BlockedSignals blocked;
    socket_ = zmq_.zmq_socket(zmq_.context, type);
    if (!socket_) throw systemError(call.Env(), "zmq_socket", errno);
  }

 private:
  void* handle() const {
    if (!socket_) throw systemError(Env(), "zmq", ENOTSOCK, "a closed socket");
    return socket_;
  }

  void setOption(const Call& call) {
    const int option = toInt(call[0], "option");
    const auto set = [&](const void* value, size_t size) {
      const auto attempt = [&] { return zmq_.zmq_setsockopt(handle(), option, value, size); };
      if (retryInterrupted(attempt) < 0) {
        const int error = errno;
        throw systemError(Env(), "zmq_setsockopt", error, std::to_string(option));
      }
    };
    if (call[1].IsNumber()) {
      const int value = toInt(call[1], "An option's value");
      set(&value, sizeof value);
    } else if (call[1].IsBigInt()) {
      bool fits = false;
      const int64_t value = call[1].As<Napi::BigInt>().Int64Value(&fits);
      if (!fits) throw Napi::RangeError::New(Env(), "An option's value must fit in 64 bits");
      set(&value, sizeof value);
    } else {
      const Bytes value = toBytes(call[1], "An option's value");
      set(value.size > 0 ? value.data : nullptr, value.size);
    }
  }

  Napi::Value getIntOption(const Call& call) {
    const int option = toInt(call[0], "option");
    int value = 0;
    size_t size = sizeof value;
    check(Env(), "zmq_getsockopt",
          retryInterrupted([&] { return zmq_.zmq_getsockopt(handle(), option, &value, &size); }));
    return Napi::Number::New(Env(), value);
  }

  void bind(const Call& call) {
    const std::string endpoint = toCText(call[0], "An endpoint");
    check(Env(), "bind", retryInterrupted([&] { return zmq_.zmq_bind(handle(), endpoint.c_str()); }), endpoint);
    if (endpoint.rfind("inproc://", 0) == 0) inprocNames_.push_back(endpoint);
  }

  void connect(const Call& call) {
    const std::string endpoint = toCText(call[0], "An endpoint");
    check(Env(), "connect", retryInterrupted([&] { return zmq_.zmq_connect(handle(), endpoint.c_str()); }), endpoint);
  }

  void monitor(const Call& call) {
    const std::string endpoint = toCText(call[0], "An endpoint");
    const int events = toInt(call[1], "events");
    check(Env(), "zmq_socket_monitor", zmq_.zmq_socket_monitor(handle(), endpoint.c_str(), events), endpoint);
  }

  // Every frame is made before any is sent, so that a bad one cannot leave a message half written.
  Napi::Value send(const Call& call) {
    std::list<ZmqFrame> frames;
    for (Napi::Value frame : toList(call[0], "frames")) frames.emplace_back(zmq_, toList(frame, "A frame"), Env());
    if (frames.empty()) throw Napi::RangeError::New(Env(), "A message needs a frame");
    int error = 0;
    for (ZmqFrame& frame : frames) {
      const int flags = ZMQ_DONTWAIT | (&frame == &frames.back() ? 0 : ZMQ_SNDMORE);
      if (retryInterrupted([&] { return zmq_.zmq_msg_send(frame.get(), handle(), flags); }) >= 0) continue;
      error = errno;
      // If the peer left in mid-message, libzmq discards frames up to the last. They must be this message's.
      if (&frame == &frames.front()) break;
    }
    if (error == 0) return Napi::String::New(Env(), "sent");
    if (error == EAGAIN) return Napi::String::New(Env(), "full");
    if (error == EHOSTUNREACH) return Napi::String::New(Env(), "unroutable");
    throw systemError(Env(), "zmq_msg_send", error);
  }

  // Null if there is none.
  std::unique_ptr<ZmqFrame> receiveFrame() {
    auto frame = std::make_unique<ZmqFrame>(zmq_);
    if (retryInterrupted([&] { return zmq_.zmq_msg_recv(frame->get(), handle(), ZMQ_DONTWAIT); }) >= 0) return frame;
    if (errno != EAGAIN) throw systemError(Env(), "zmq_msg_recv", errno);
    return nullptr;
  }

  Napi::Value receive(const Call& call) {
    const Napi::Env env = call.Env();
    std::unique_ptr<ZmqFrame> frame = receiveFrame();
    if (!frame) return env.Undefined();

    Napi::Array frames = Napi::Array::New(env);
    Napi::Value userId = env.Undefined();
    int sourceFd = -1;
    for (uint32_t count = 0; frame;) {
      const bool hasMore = zmq_.zmq_msg_more(frame->get());
      // The last frame always came over the connection, whereas a first one may be libzmq's own.
      if (!hasMore) {
        if (const char* text = zmq_.zmq_msg_gets(frame->get(), "User-Id")) userId = Napi::String::New(env, text);
        sourceFd = zmq_.zmq_msg_get(frame->get(), ZMQ_SRCFD);
      }
      if (const Bytes bytes = frame->bytes(); count < kFramesKeptMax) {
        const bool isSmall = bytes.size < kLendBytesMin;
        frames.Set(count++, isSmall ? copyToJavaScript(env, bytes) : lendToJavaScript(env, std::move(frame)));
      }
      frame = hasMore ? receiveFrame() : nullptr;
    }

    Napi::Object message = Napi::Object::New(env);
    message.Set("frames", frames);
    message.Set("userId", userId);
    message.Set("sourceFd", sourceFd);
    return message;
  }

  void close(const Call&) {
    if (!socket_) return;
    // libzmq closes in the background, which would leave these names taken for a while.
    for (const std::string& name : inprocNames_) zmq_.zmq_unbind(socket_, name.c_str());
    zmq_.zmq_close(std::exchange(socket_, nullptr));
  }

  const Libzmq& zmq_;
  void* socket_ = nullptr;
  std::vector<std::string> inprocNames_;
};

void loadZmq(const Call& call) { loadLibzmq(call.Env(), toCText(call[0], "A library's path")); }

Napi::Value zmqSocket(const Call& call) {
  // Never destroyed, because the runtime is gone by the time that destructors run.
  static const auto* socketClass = new Napi::FunctionReference(Napi::Persistent(ZmqSocket::defineClass(call.Env())));
  return socketClass->New({call[0]});
}

Napi::Value curveKeyPair(const Call& call) {
  constexpr size_t kZ85KeyBytes = 40;
  char publicKey[kZ85KeyBytes + 1];
  char secretKey[kZ85KeyBytes + 1];
  check(call.Env(), "zmq_curve_keypair", libzmq(call.Env()).zmq_curve_keypair(publicKey, secretKey));
  Napi::Object pair = Napi::Object::New(call.Env());
  pair.Set("publicKey", Napi::String::New(call.Env(), publicKey, kZ85KeyBytes));
  pair.Set("secretKey", Napi::String::New(call.Env(), secretKey, kZ85KeyBytes));
  return pair;
}

}  // namespace

void exportZmq(Napi::Object addon) {
  define(addon, "loadZmq", loadZmq);
  define(addon, "zmqSocket", zmqSocket);
  define(addon, "curveKeyPair", curveKeyPair);
}

}  // namespace saltbox
