// Opens libzmq and makes the process's one context.
#include "libzmq.h"

#include <dlfcn.h>

#include "glibc.h"

namespace saltbox {
namespace {

// A daemon needs a handful, whatever its number of peers. The rest are for simulated fleets, at 12 bytes a slot.
constexpr int kZmqSocketsMax = 16384;

Libzmq loadedLibzmq{};

template <typename Function>
void findSymbol(Napi::Env env, void* library, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (!function) throw Napi::Error::New(env, std::string("The library lacks ") + name);
}

}  // namespace

void loadLibzmq(Napi::Env env, const std::string& path) {
  if (loadedLibzmq.context) return;
  // Lazily, because the file is also a Node addon, and refers to functions that only Node has.
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) throw Napi::Error::New(env, dlerror());

  Libzmq zmq{};
#define FIND(name) findSymbol(env, library, #name, zmq.name)
  FIND(zmq_ctx_new);
  FIND(zmq_ctx_set);
  FIND(zmq_socket);
  FIND(zmq_close);
  FIND(zmq_setsockopt);
  FIND(zmq_getsockopt);
  FIND(zmq_bind);
  FIND(zmq_unbind);
  FIND(zmq_connect);
  FIND(zmq_socket_monitor);
  FIND(zmq_msg_init);
  FIND(zmq_msg_init_size);
  FIND(zmq_msg_close);
  FIND(zmq_msg_data);
  FIND(zmq_msg_size);
  FIND(zmq_msg_more);
  FIND(zmq_msg_get);
  FIND(zmq_msg_gets);
  FIND(zmq_msg_send);
  FIND(zmq_msg_recv);
  FIND(zmq_curve_keypair);
#undef FIND

  zmq.context = zmq.zmq_ctx_new();
  if (!zmq.context) throw systemError(env, "zmq_ctx_new", errno);
  check(env, "zmq_ctx_set", zmq.zmq_ctx_set(zmq.context, ZMQ_MAX_SOCKETS, kZmqSocketsMax));
  loadedLibzmq = zmq;
}

const Libzmq& libzmq(Napi::Env env) {
  if (!loadedLibzmq.context) throw Napi::Error::New(env, "loadZmq must be called first");
  return loadedLibzmq;
}

}  // namespace saltbox
