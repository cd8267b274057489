// Reads frames from a nonblocking socket, each straight into the memory that will hold it.
#include "frame-reader.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace saltbox {
namespace {

// Room for a frame. A large one gets fresh pages, which cost nothing until bytes arrive and go straight back to the
// kernel afterwards.
class FrameStorage final : public Storage {
 public:
  explicit FrameStorage(size_t size) : size_(size), data_(isMapped() ? mapPages(size) : malloc(size > 0 ? size : 1)) {}
  FrameStorage(const FrameStorage&) = delete;
  ~FrameStorage() override {
    if (!isMapped()) free(data_);
    else if (data_) munmap(data_, size_);
  }

  // The data is null if there was no memory.
  Bytes bytes() override { return {static_cast<uint8_t*>(data_), size_}; }

 private:
  static void* mapPages(size_t size) {
    void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? nullptr : pages;
  }
  bool isMapped() const { return size_ >= kLendBytesMin; }

  size_t size_;
  void* data_;
};

// Gets pages for the bytes that wait in the socket with one call, at half the cost of a fault for each. A kernel before
// 5.14 refuses, and the faults then do it.
void populateFor(int fd, Bytes pages, size_t filled) {
  constexpr int kPopulateWrite = 23;
  int waiting = 0;
  if (ioctl(fd, FIONREAD, &waiting) < 0 || waiting <= 0) return;
  const size_t start = filled - filled % getpagesize();
  madvise(pages.data + start, std::min(filled + waiting, pages.size) - start, kPopulateWrite);
}

}  // namespace

FrameReader::Step FrameReader::read(int fd, size_t frameBytesMax) {
  const Bytes target = body_ ? body_->bytes() : Bytes{header_, sizeof header_};
  size_t& filled = body_ ? bodyRead_ : headerRead_;
  if (target.size >= kLendBytesMin) populateFor(fd, target, filled);
  const ssize_t got =
      retryInterrupted([&] { return recv(fd, target.data + filled, target.size - filled, MSG_DONTWAIT); });
  // A reset is how a local socket says that the peer closed with our bytes unread.
  if (got == 0 || (got < 0 && errno == ECONNRESET)) return Step::End;
  if (got < 0) return errno == EAGAIN ? Step::WouldBlock : Step::Failed;
  filled += got;
  if (filled < target.size) return Step::Progress;
  return body_ ? Step::Whole : beginBody(frameBytesMax);
}

FrameReader::Step FrameReader::beginBody(size_t frameBytesMax) {
  size_t size = 0;
  for (uint8_t byte : header_) size = size << 8 | byte;
  if (size > frameBytesMax) return Step::TooLarge;
  body_ = std::make_unique<FrameStorage>(size);
  if (!body_->bytes().data) return Step::Failed;
  return size == 0 ? Step::Whole : Step::Progress;
}

Napi::Value FrameReader::take(Napi::Env env) {
  std::unique_ptr<Storage> body = std::move(body_);
  discard();
  const Bytes bytes = body->bytes();
  return bytes.size < kLendBytesMin ? copyToJavaScript(env, bytes) : lendToJavaScript(env, std::move(body));
}

void FrameReader::discard() {
  body_.reset();
  headerRead_ = bodyRead_ = 0;
}

}  // namespace saltbox
