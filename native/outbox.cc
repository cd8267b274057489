// Frames that wait to be written. It holds JavaScript's arrays, and copies none of them.
#include "outbox.h"

#include <sys/socket.h>

namespace saltbox {
namespace {

constexpr size_t kPiecesPerWrite = 64;
// A reader that keeps pace with us could otherwise hold the thread for a whole large frame.
constexpr size_t kBytesPerFlush = 1 << 20;

}  // namespace

void Outbox::push(const std::vector<Napi::Value>& parts, uint32_t size) {
  Piece& header = pieces_.emplace_back();
  header.size = kFrameHeaderBytes;
  for (size_t index = 0; index < kFrameHeaderBytes; index++) header.header[index] = size >> (24 - 8 * index);
  for (Napi::Value part : parts) {
    const size_t partSize = toBytes(part, "A part").size;
    if (partSize > 0) pieces_.push_back({Napi::Persistent(part.As<Napi::Object>()), {}, partSize});
  }
  pendingBytes_ += kFrameHeaderBytes + size;
}

// A part's address is asked for at each write, since its buffer may have been moved or taken away meanwhile.
Bytes Outbox::bytesOf(Piece& piece) {
  return piece.part.IsEmpty() ? Bytes{piece.header, kFrameHeaderBytes} : toBytes(piece.part.Value(), "A part");
}

Outbox::Flush Outbox::flush(int fd) {
  size_t total = 0;
  while (!pieces_.empty()) {
    if (total >= kBytesPerFlush) return Flush::Progress;
    iovec vectors[kPiecesPerWrite];
    msghdr message{};
    message.msg_iov = vectors;
    size_t skip = firstWritten_;
    for (auto piece = pieces_.begin(); piece != pieces_.end() && message.msg_iovlen < kPiecesPerWrite; ++piece) {
      const Bytes bytes = bytesOf(*piece);
      if (bytes.size != piece->size) return Flush::Failed;
      vectors[message.msg_iovlen++] = {bytes.data + skip, bytes.size - skip};
      skip = 0;
    }

    const ssize_t written = retryInterrupted([&] { return sendmsg(fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT); });
    if (written < 0 && errno == EAGAIN) return total > 0 ? Flush::Progress : Flush::WouldBlock;
    if (written < 0) return errno == EPIPE || errno == ECONNRESET ? Flush::PeerGone : Flush::Failed;
    consume(written);
    total += written;
  }
  return Flush::Emptied;
}

void Outbox::consume(size_t written) {
  pendingBytes_ -= written;
  firstWritten_ += written;
  while (!pieces_.empty() && firstWritten_ >= pieces_.front().size) {
    firstWritten_ -= pieces_.front().size;
    pieces_.pop_front();
  }
}

void Outbox::clear() {
  pieces_.clear();
  firstWritten_ = pendingBytes_ = 0;
}

}  // namespace saltbox
