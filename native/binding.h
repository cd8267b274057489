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

// Calls a handler from the event loop. What it throws becomes an uncaught exception.
void callHandler(const Napi::FunctionReference& handler, std::initializer_list<napi_value> arguments = {});

}  // namespace saltbox
