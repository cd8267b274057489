// The part of libzmq 4.3's C interface that we use, found at run time in the file that the zeromq package ships.
#pragma once

#include "binding.h"

namespace saltbox {

struct alignas(void*) zmq_msg_t {
  unsigned char opaque[64];
};

constexpr int ZMQ_MAX_SOCKETS = 2;
constexpr int ZMQ_SRCFD = 2;
constexpr int ZMQ_DONTWAIT = 1;
constexpr int ZMQ_SNDMORE = 2;

// scripts/build reads the names from this struct, and checks that the file exports each.
struct Libzmq {
  void* (*zmq_ctx_new)();
  int (*zmq_ctx_set)(void* context, int option, int value);
  void* (*zmq_socket)(void* context, int type);
  int (*zmq_close)(void* socket);
  int (*zmq_setsockopt)(void* socket, int option, const void* value, size_t size);
  int (*zmq_getsockopt)(void* socket, int option, void* value, size_t* size);
  int (*zmq_bind)(void* socket, const char* endpoint);
  int (*zmq_unbind)(void* socket, const char* endpoint);
  int (*zmq_connect)(void* socket, const char* endpoint);
  int (*zmq_socket_monitor)(void* socket, const char* endpoint, int events);
  int (*zmq_msg_init)(zmq_msg_t* message);
  int (*zmq_msg_init_size)(zmq_msg_t* message, size_t size);
  int (*zmq_msg_close)(zmq_msg_t* message);
  void* (*zmq_msg_data)(zmq_msg_t* message);
  size_t (*zmq_msg_size)(const zmq_msg_t* message);
  int (*zmq_msg_more)(const zmq_msg_t* message);
  int (*zmq_msg_get)(const zmq_msg_t* message, int property);
  const char* (*zmq_msg_gets)(const zmq_msg_t* message, const char* property);
  int (*zmq_msg_send)(zmq_msg_t* message, void* socket, int flags);
  int (*zmq_msg_recv)(zmq_msg_t* message, void* socket, int flags);
  int (*zmq_curve_keypair)(char* publicKey, char* secretKey);

  void* context;
};

// Loading again does nothing.
void loadLibzmq(Napi::Env env, const std::string& path);
// Throws unless it is loaded.
const Libzmq& libzmq(Napi::Env env);

}  // namespace saltbox
