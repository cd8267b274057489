// Handing received bytes to JavaScript.
#include "buffers.h"

#include <cstring>

namespace saltbox {

Napi::Value copyToJavaScript(Napi::Env env, Bytes bytes) {
  Napi::ArrayBuffer buffer = Napi::ArrayBuffer::New(env, bytes.size);
  if (bytes.size > 0) memcpy(buffer.Data(), bytes.data, bytes.size);
  return Napi::Uint8Array::New(env, bytes.size, buffer, 0);
}

Napi::Value lendToJavaScript(Napi::Env env, std::unique_ptr<Storage> storage) {
  const Bytes bytes = storage->bytes();
  const auto release = [](Napi::Env, void*, Storage* lent) { delete lent; };
  Napi::ArrayBuffer buffer = Napi::ArrayBuffer::New(env, bytes.data, bytes.size, release, storage.get());
  storage.release();
  return Napi::Uint8Array::New(env, bytes.size, buffer, 0);
}

}  // namespace saltbox
