// Joins descriptors and deadlines to JavaScript's event loop.
//
// One thread sleeps until the epoll set has something, asks the JavaScript thread to take a turn, and waits for that
// turn to end. It touches nothing else, so all I/O and all state stay on the JavaScript thread and need no locks.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "system.h"

namespace saltbox {

// Never used twice, unlike a descriptor, so a stale one finds nothing.
using SourceId = uint64_t;

// Something that waits. It keeps the process alive until it retires.
class Source {
 public:
  virtual ~Source() = default;
  virtual void onEvents(uint32_t events) = 0;
  virtual void onDeadline() {}

 protected:
  explicit Source(Napi::Env env, int fd) : env_(env), fd_(fd) {}

  Napi::Env env() const { return env_; }
  int fd() const { return fd_.get(); }
  void listenFor(uint32_t events);
  // In `steadyMs` time. It replaces the last one, and fires once. Zero means none.
  void setDeadline(double atMs);
  void closeDescriptor();

 private:
  friend class Loop;
  Napi::Env env_;
  OwnedFd fd_;
  SourceId id_ = 0;
  double deadlineMs_ = 0;
};

class Loop {
 public:
  static Loop& of(Napi::Env env);

  // Starts listening for EPOLLIN.
  SourceId add(std::unique_ptr<Source> source);
  // Null once the source has retired.
  Source* find(SourceId id) const;
  // A source may retire while its own handler runs: it is destroyed after the turn.
  void retire(Source& source);

  // The waiting thread.
  void run();

 private:
  friend class Source;
  explicit Loop(Napi::Env env);
  void takeTurn();
  void fireDeadlines();
  void armTimer();
  void endTurn();

  Napi::Env env_;
  OwnedFd epoll_;
  OwnedFd timer_;
  OwnedFd turnEnded_;
  napi_threadsafe_function requestTurn_ = nullptr;
  Napi::FunctionReference setImmediate_;
  Napi::FunctionReference endTurn_;

  SourceId lastId_ = 0;
  std::map<SourceId, std::unique_ptr<Source>> sources_;
  std::set<std::pair<double, SourceId>> deadlines_;
  double armedMs_ = 0;
  bool inTurn_ = false;
  std::vector<std::unique_ptr<Source>> retired_;
};

}  // namespace saltbox
