// Crossing between JavaScript and C++: checked arguments, results and errors.
#pragma once

#include <napi.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace saltbox {

using Call = Napi::CallbackInfo;

// A view of a Uint8Array. It is valid only until JavaScript next runs.
struct Bytes {
  uint8_t* data;
  size_t size;
};

// Each of these throws a TypeError or RangeError that names the argument as `what`.
int64_t toInteger(Napi::Value value, const char* what, int64_t min, int64_t max);
int toDescriptor(Napi::Value value);
// Fractions are rounded up, and a time too long for an int is shortened to one.
int toMilliseconds(Napi::Value value, const char* what, int min);
std::string toText(Napi::Value value, const char* what);
// Text for a C interface. A NUL would cut it short there, so it is refused with EINVAL.
std::string toCText(Napi::Value value, const char* what);
Bytes toBytes(Napi::Value value, const char* what);
Napi::Object toObject(Napi::Value value, const char* what);
Napi::Function toFunction(Napi::Value value, const char* what);
// The object's method, bound to it.
Napi::FunctionReference toMethod(Napi::Object object, const char* name);
std::vector<Napi::Value> toList(Napi::Value value, const char* what);

template <typename Numbers>
Napi::Array numberList(Napi::Env env, const Numbers& numbers) {
  Napi::Array list = Napi::Array::New(env);
  uint32_t index = 0;
  for (auto number : numbers) list.Set(index++, static_cast<double>(number));
  return list;
}

// An Error with `code` and `syscall`, like those of node:fs.
Napi::Error systemError(Napi::Env env, const char* syscall, int number, const std::string& subject = "");

// Passes a system call's result on, or throws for errno if it is negative.
template <typename Result>
Result check(Napi::Env env, const char* syscall, Result result, const std::string& subject = "") {
  if (result < 0) throw systemError(env, syscall, errno, subject);
  return result;
}

template <typename SystemCall>
auto retryInterrupted(SystemCall call) {
  for (;;) {
    auto result = call();
    if (result >= 0 || errno != EINTR) return result;
  }
}

template <typename Body>
void define(Napi::Object object, const char* name, Body body) {
  object.Set(name, Napi::Function::New(object.Env(), std::move(body), name));
}

// Runs code that has no JavaScript caller. What it throws becomes an uncaught exception.
template <typename Body>
void runFromLoop(Napi::Env env, Body body) {
  const Napi::HandleScope scope(env);
  try {
    body();
  } catch (const Napi::Error& error) {
    napi_fatal_exception(env, error.Value());
  }
}

// A function that any thread may call to have `method` run on the JavaScript thread. It starts unreferenced, which
// means that it does not keep the process alive.
template <typename Owner, void (Owner::*method)()>
napi_threadsafe_function makeWakeUp(Napi::Env env, Owner* owner) {
  const auto wake = [](napi_env liveEnv, napi_value, void* context, void*) {
    if (liveEnv) runFromLoop(liveEnv, [&] { (static_cast<Owner*>(context)->*method)(); });
  };
  napi_threadsafe_function function;
  const Napi::String name = Napi::String::New(env, "saltbox");
  NAPI_THROW_IF_FAILED(
      env, napi_create_threadsafe_function(env, nullptr, nullptr, name, 0, 1, nullptr, nullptr, owner, wake, &function),
      nullptr);
  napi_unref_threadsafe_function(env, function);
  return function;
}

// Always returns, so that a handler that throws cannot leave its caller's work half done.
void callHandler(const Napi::FunctionReference& handler, std::initializer_list<napi_value> arguments = {});

}  // namespace saltbox
