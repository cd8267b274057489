// Frames that wait to be written. It holds JavaScript's arrays, and copies none of them.
#pragma once

#include <list>

#include "frame-reader.h"

namespace saltbox {

class Outbox {
 public:
  enum class Flush { Emptied, Progress, WouldBlock, PeerGone, Failed };

  // `size` is the parts' total.
  void push(const std::vector<Napi::Value>& parts, uint32_t size);
  // Writes as much as the socket takes now.
  Flush flush(int fd);
  void clear();
  size_t pendingBytes() const { return pendingBytes_; }

 private:
  // A frame's header, or one of its parts.
  struct Piece {
    Napi::ObjectReference part;
    uint8_t header[kFrameHeaderBytes] = {};
    size_t size = 0;
  };

  static Bytes bytesOf(Piece& piece);
  void consume(size_t written);

  std::list<Piece> pieces_;
  size_t firstWritten_ = 0;
  size_t pendingBytes_ = 0;
};

}  // namespace saltbox
