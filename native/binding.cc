// Crossing between JavaScript and C++: checked arguments, results and errors.
#include "binding.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstring>

namespace saltbox {
namespace {

Napi::TypeError wrongType(Napi::Value value, const char* what, const char* expected) {
  return Napi::TypeError::New(value.Env(), std::string(what) + " must be " + expected);
}

// glibc names errors only from 2.32 on.
const char* errorName(int number) {
#define NAME(error) \
  case error:       \
    return #error;
  switch (number) {
    NAME(E2BIG) NAME(EACCES) NAME(EADDRINUSE) NAME(EADDRNOTAVAIL) NAME(EAFNOSUPPORT) NAME(EAGAIN) NAME(EBADF)
    NAME(EBUSY) NAME(ECHILD) NAME(ECONNABORTED) NAME(ECONNREFUSED) NAME(ECONNRESET) NAME(EDQUOT) NAME(EEXIST)
    NAME(EFAULT) NAME(EHOSTUNREACH) NAME(EINTR) NAME(EINVAL) NAME(EIO) NAME(EISDIR) NAME(ELIBBAD) NAME(ELOOP)
    NAME(EMFILE) NAME(ENAMETOOLONG) NAME(ENETUNREACH) NAME(ENFILE) NAME(ENOBUFS) NAME(ENODEV) NAME(ENOENT)
    NAME(ENOEXEC) NAME(ENOLCK) NAME(ENOMEM) NAME(ENOPROTOOPT) NAME(ENOSPC) NAME(ENOSYS) NAME(ENOTCONN)
    NAME(ENOTDIR) NAME(ENOTSOCK) NAME(ENOTSUP) NAME(ENOTTY) NAME(EPERM) NAME(EPIPE) NAME(EPROTONOSUPPORT)
    NAME(EPROTOTYPE) NAME(ERANGE) NAME(EROFS) NAME(ESRCH) NAME(ESTALE) NAME(ETIMEDOUT) NAME(ETXTBSY)
    default:
      return "EUNKNOWN";
  }
#undef NAME
}

}  // namespace

int64_t toInteger(Napi::Value value, const char* what, int64_t min, int64_t max) {
  if (!value.IsNumber()) throw wrongType(value, what, "a number");
  const double number = value.As<Napi::Number>().DoubleValue();
  if (number >= static_cast<double>(min) && number <= static_cast<double>(max)) {
    const auto integer = static_cast<int64_t>(number);
    if (static_cast<double>(integer) == number) return integer;
  }
  throw Napi::RangeError::New(value.Env(), std::string(what) + " must be a whole number from " + std::to_string(min) +
                                               " to " + std::to_string(max));
}

int toDescriptor(Napi::Value value) { return static_cast<int>(toInteger(value, "A descriptor", 0, INT_MAX)); }

int toMilliseconds(Napi::Value value, const char* what, int min) {
  if (!value.IsNumber()) throw wrongType(value, what, "a number");
  const double number = value.As<Napi::Number>().DoubleValue();
  if (number >= min) return static_cast<int>(std::ceil(std::min<double>(number, INT_MAX)));
  throw Napi::RangeError::New(value.Env(), std::string(what) + " must be at least " + std::to_string(min));
}

std::string toText(Napi::Value value, const char* what) {
  if (!value.IsString()) throw wrongType(value, what, "a string");
  return value.As<Napi::String>().Utf8Value();
}

std::string toCText(Napi::Value value, const char* what) {
  std::string text = toText(value, what);
  if (text.find('\0') == std::string::npos) return text;
  Napi::Error error = Napi::Error::New(value.Env(), std::string(what) + " must not contain a NUL character");
  error.Set("code", "EINVAL");
  throw error;
}

Bytes toBytes(Napi::Value value, const char* what) {
  napi_typedarray_type type;
  size_t size = 0;
  void* data = nullptr;
  if (!value.IsTypedArray() ||
      napi_get_typedarray_info(value.Env(), value, &type, &size, &data, nullptr, nullptr) != napi_ok ||
      type != napi_uint8_array) {
    throw wrongType(value, what, "a Uint8Array");
  }
  return {static_cast<uint8_t*>(data), size};
}

Napi::Object toObject(Napi::Value value, const char* what) {
  if (!value.IsObject()) throw wrongType(value, what, "an object");
  return value.As<Napi::Object>();
}

Napi::Function toFunction(Napi::Value value, const char* what) {
  if (!value.IsFunction()) throw wrongType(value, what, "a function");
  return value.As<Napi::Function>();
}

Napi::FunctionReference toMethod(Napi::Object object, const char* name) {
  const Napi::Function method = toFunction(object.Get(name), name);
  return Napi::Persistent(toFunction(toFunction(method.Get("bind"), "bind").Call(method, {object}), name));
}

std::vector<Napi::Value> toList(Napi::Value value, const char* what) {
  if (!value.IsArray()) throw wrongType(value, what, "an array");
  const auto array = value.As<Napi::Array>();
  std::vector<Napi::Value> items;
  for (uint32_t index = 0, count = array.Length(); index < count; index++) items.push_back(array.Get(index));
  return items;
}

Napi::Error systemError(Napi::Env env, const char* syscall, int number, const std::string& subject) {
  const char* code = errorName(number);
  std::string message = std::string(code) + ": " + strerror(number) + ", " + syscall;
  if (!subject.empty()) message += " '" + subject + "'";
  Napi::Error error = Napi::Error::New(env, message);
  error.Set("code", code);
  error.Set("syscall", syscall);
  return error;
}

void callHandler(const Napi::FunctionReference& handler, std::initializer_list<napi_value> arguments) {
  runFromLoop(handler.Env(), [&] { handler.Call(arguments); });
}

}  // namespace saltbox
