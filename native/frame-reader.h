// Reads frames from a nonblocking socket, each straight into the memory that will hold it.
#pragma once

#include "buffers.h"

namespace saltbox {

constexpr size_t kFrameHeaderBytes = 4;

class FrameReader {
 public:
  enum class Step { Progress, Whole, WouldBlock, End, TooLarge, Failed };

  // Makes one system call that reads. It never reads past the current frame, so the kernel holds all the backlog.
  Step read(int fd, size_t frameBytesMax);
  // The frame, after `Whole`.
  Napi::Value take(Napi::Env env);
  void discard();
  bool midFrame() const { return headerRead_ > 0; }

 private:
  Step beginBody(size_t frameBytesMax);

  uint8_t header_[kFrameHeaderBytes] = {};
  size_t headerRead_ = 0;
  std::unique_ptr<Storage> body_;
  size_t bodyRead_ = 0;
};

}  // namespace saltbox
