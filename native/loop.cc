// Joins descriptors and deadlines to JavaScript's event loop.
#include "loop.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>

namespace saltbox {
namespace {

constexpr SourceId kTimerId = 0;
// The rest wait for the next turn. The kernel hands ready descriptors out in rotation, so none is passed over.
constexpr int kEventsPerTurn = 64;

int control(int epoll, int operation, int fd, uint32_t events, SourceId id) {
  epoll_event event{};
  event.events = events;
  event.data.u64 = id;
  return epoll_ctl(epoll, operation, fd, &event);
}

}  // namespace

void Source::listenFor(uint32_t events) {
  check(env_, "epoll_ctl", control(Loop::of(env_).epoll_.get(), EPOLL_CTL_MOD, fd(), events, id_));
}

void Source::setDeadline(double atMs) {
  if (atMs == deadlineMs_) return;
  Loop& loop = Loop::of(env_);
  loop.deadlines_.erase({deadlineMs_, id_});
  deadlineMs_ = atMs;
  if (atMs != 0) loop.deadlines_.insert({atMs, id_});
  loop.armTimer();
}

void Source::closeDescriptor() {
  if (fd() < 0) return;
  // Closing is not enough while a copy of the descriptor lives on.
  control(Loop::of(env_).epoll_.get(), EPOLL_CTL_DEL, fd(), 0, id_);
  fd_.reset();
}

Loop& Loop::of(Napi::Env env) {
  // Never destroyed, because its thread runs until the process ends.
  static Loop* loop = nullptr;
  if (!loop) loop = new Loop(env);
  return *loop;
}

Loop::Loop(Napi::Env env)
    : env_(env),
      epoll_(check(env, "epoll_create", epoll_create1(EPOLL_CLOEXEC))),
      timer_(check(env, "timerfd_create", timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC))),
      turnEnded_(check(env, "eventfd", eventfd(0, EFD_CLOEXEC))),
      setImmediate_(Napi::Persistent(toFunction(env.Global().Get("setImmediate"), "setImmediate"))),
      endTurn_(Napi::Persistent(Napi::Function::New(env, [this](const Call&) { endTurn(); }))) {
  check(env, "epoll_ctl", control(epoll_.get(), EPOLL_CTL_ADD, timer_.get(), EPOLLIN, kTimerId));
  requestTurn_ = makeWakeUp<Loop, &Loop::takeTurn>(env, this);
  startThread(env, this);
}

SourceId Loop::add(std::unique_ptr<Source> source) {
  const SourceId id = source->id_ = ++lastId_;
  check(env_, "epoll_ctl", control(epoll_.get(), EPOLL_CTL_ADD, source->fd(), EPOLLIN, id));
  if (sources_.empty()) napi_ref_threadsafe_function(env_, requestTurn_);
  sources_[id] = std::move(source);
  return id;
}

Source* Loop::find(SourceId id) const {
  const auto found = sources_.find(id);
  return found == sources_.end() ? nullptr : found->second.get();
}

void Loop::retire(Source& source) {
  source.closeDescriptor();
  source.setDeadline(0);
  auto entry = sources_.extract(source.id_);
  if (inTurn_) retired_.push_back(std::move(entry.mapped()));
  if (sources_.empty()) napi_unref_threadsafe_function(env_, requestTurn_);
}

void Loop::run() {
  for (;;) {
    pollfd ready{epoll_.get(), POLLIN, 0};
    if (poll(&ready, 1, -1) < 0) continue;
    if (napi_call_threadsafe_function(requestTurn_, nullptr, napi_tsfn_nonblocking) != napi_ok) return;
    eventfd_t count;
    retryInterrupted([&] { return eventfd_read(turnEnded_.get(), &count); });
  }
}

void Loop::takeTurn() {
  // Ending the turn from an immediate lets timers and the runtime's own I/O run before the next one.
  callHandler(setImmediate_, {endTurn_.Value()});
  inTurn_ = true;
  epoll_event events[kEventsPerTurn];
  const int count = epoll_wait(epoll_.get(), events, kEventsPerTurn, 0);
  for (int index = 0; index < count; index++) {
    Source* source = find(events[index].data.u64);
    if (source) runFromLoop(env_, [&] { source->onEvents(events[index].events); });
  }
  fireDeadlines();
  inTurn_ = false;
  retired_.clear();
  armTimer();
}

void Loop::endTurn() { eventfd_write(turnEnded_.get(), 1); }

void Loop::fireDeadlines() {
  const double nowMs = steadyMs();
  while (!deadlines_.empty() && deadlines_.begin()->first < nowMs) {
    Source* source = find(deadlines_.begin()->second);
    source->setDeadline(0);
    runFromLoop(env_, [&] { source->onDeadline(); });
  }
}

// Setting the timer also clears its readiness, so it is never read.
void Loop::armTimer() {
  const double nearestMs = deadlines_.empty() ? 0 : deadlines_.begin()->first;
  if (inTurn_ || nearestMs == armedMs_) return;
  armedMs_ = nearestMs;
  const itimerspec when{{0, 0}, toTimespec(nearestMs)};
  timerfd_settime(timer_.get(), TFD_TIMER_ABSTIME, &when, nullptr);
}

}  // namespace saltbox
