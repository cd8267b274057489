// Small owners and helpers around the C library.
#pragma once

#include <pthread.h>
#include <signal.h>
#include <time.h>
#include <unistd.h>

#include <utility>

#include "binding.h"
#include "glibc.h"

namespace saltbox {

// Closes a descriptor at the end of its scope.
class OwnedFd {
 public:
  explicit OwnedFd(int fd = -1) : fd_(fd) {}
  OwnedFd(OwnedFd&& other) noexcept : fd_(other.release()) {}
  ~OwnedFd() { reset(); }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1) {
    if (fd_ >= 0) close(fd_);
    fd_ = fd;
  }

 private:
  int fd_;
};

// Blocks every signal on this thread for a scope. A thread or child started meanwhile inherits that.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  ~BlockedSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_;
};

inline double clockMs(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

inline double steadyMs() { return clockMs(CLOCK_MONOTONIC); }

inline timespec toTimespec(double ms) {
  const auto ns = static_cast<int64_t>(ms * 1e6);
  return {ns / 1'000'000'000, ns % 1'000'000'000};
}

// Runs `owner->run()` on a thread that takes no signals. Both last as long as the process.
template <typename Owner>
void startThread(Napi::Env env, Owner* owner) {
  const auto start = [](void* argument) -> void* {
    static_cast<Owner*>(argument)->run();
    return nullptr;
  };
  const BlockedSignals blocked;
  pthread_t thread;
  if (const int error = pthread_create(&thread, nullptr, start, owner)) throw systemError(env, "pthread_create", error);
}

}  // namespace saltbox
