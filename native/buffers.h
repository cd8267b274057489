// Handing received bytes to JavaScript.
#pragma once

#include <memory>

#include "binding.h"

namespace saltbox {

// Below this size, a copy is cheaper than the bookkeeping of a loan.
constexpr size_t kLendBytesMin = 32 * 1024;

// Memory that was filled outside JavaScript.
class Storage {
 public:
  virtual ~Storage() = default;
  virtual Bytes bytes() = 0;
};

Napi::Value copyToJavaScript(Napi::Env env, Bytes bytes);

// A Uint8Array over the storage itself, which lives until the array is collected. The collector counts its size, but
// frees it only between turns of the event loop.
Napi::Value lendToJavaScript(Napi::Env env, std::unique_ptr<Storage> storage);

}  // namespace saltbox
