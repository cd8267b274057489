// A thread that notices a stuck event loop, says so, and in the end stops the process so that it can be restarted.
#include <poll.h>

#include <atomic>
#include <climits>
#include <cstdio>

#include "exports.h"
#include "system.h"

namespace saltbox {
namespace {

std::string isoTime() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm parts{};
  gmtime_r(&now.tv_sec, &parts);
  char text[64];
  const size_t size = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
  snprintf(text + size, sizeof text - size, ".%03ldZ", now.tv_nsec / 1'000'000);
  return text;
}

// A full stderr may be the very thing that the event loop is stuck on, so the line is dropped rather than waited for.
void writeLine(std::string line) {
  if (line.empty() || line.back() != '\n') line += '\n';
  pollfd room{STDERR_FILENO, POLLOUT, 0};
  if (poll(&room, 1, 0) == 1) retryInterrupted([&] { return write(STDERR_FILENO, line.data(), line.size()); });
}

Napi::Int32Array toActivity(Napi::Value value) {
  if (!value.IsTypedArray() || value.As<Napi::TypedArray>().TypedArrayType() != napi_int32_array ||
      value.As<Napi::TypedArray>().ElementLength() == 0) {
    throw Napi::TypeError::New(value.Env(), "activity must be an Int32Array with an element");
  }
  // Until its buffer is asked for, the engine may keep a small array where it can still move.
  value.As<Napi::TypedArray>().ArrayBuffer();
  return value.As<Napi::Int32Array>();
}

class Watchdog {
 public:
  explicit Watchdog(Napi::Object options)
      : probeMs_(toMilliseconds(options.Get("probeMs"), "probeMs", 1)),
        stallProbes_(toInteger(options.Get("stallProbes"), "stallProbes", 1, INT_MAX)),
        fatalProbes_(toInteger(options.Get("fatalProbes"), "fatalProbes", 1, INT_MAX)),
        exitCode_(static_cast<int>(toInteger(options.Get("exitCode"), "exitCode", 0, 255))),
        stallLine_(toText(options.Get("stallLine"), "stallLine")),
        fatalLine_(toText(options.Get("fatalLine"), "fatalLine")),
        onProbe_(toMethod(options, "onProbe")),
        activityArray_(Napi::Persistent(toActivity(options.Get("activity")))),
        activity_(activityArray_.Value().Data()) {
    for (Napi::Value name : toList(options.Get("activityNames"), "activityNames")) {
      activityNames_.push_back(toText(name, "An activity's name"));
    }
    probe_ = makeWakeUp<Watchdog, &Watchdog::answer>(options.Env(), this);
    startThread(options.Env(), this);
  }

  void run() {
    for (int64_t unanswered = 0;;) {
      timespec left = toTimespec(probeMs_);
      retryInterrupted([&] { return nanosleep(&left, &left); });
      if (probeSentMs_ == 0) {
        unanswered = 0;
        probeSentMs_ = steadyMs();
        if (napi_call_threadsafe_function(probe_, nullptr, napi_tsfn_nonblocking) != napi_ok) return;
      } else if (++unanswered >= fatalProbes_) {
        writeLine(fillIn(fatalLine_, unanswered));
        _exit(exitCode_);
      } else if (unanswered == stallProbes_) {
        writeLine(fillIn(stallLine_, unanswered));
      }
    }
  }

 private:
  void answer() {
    const double delayMs = steadyMs() - probeSentMs_.exchange(0);
    onProbe_.Call({Napi::Number::New(onProbe_.Env(), delayMs)});
  }

  std::string activityName() const {
    const auto index = static_cast<size_t>(__atomic_load_n(activity_, __ATOMIC_RELAXED));
    return index < activityNames_.size() ? activityNames_[index] : "unknown";
  }

  std::string fillIn(const std::string& pattern, int64_t unanswered) const {
    std::string line;
    for (size_t at = 0; at < pattern.size(); at++) {
      const char field = pattern[at] == '%' ? pattern[at + 1] : '\0';
      if (field == 't') line += isoTime();
      else if (field == 's') line += std::to_string((unanswered * probeMs_ + 500) / 1000);
      else if (field == 'a') line += activityName();
      else {
        line += pattern[at];
        continue;
      }
      at++;
    }
    return line;
  }

  const int probeMs_;
  const int64_t stallProbes_;
  const int64_t fatalProbes_;
  const int exitCode_;
  const std::string stallLine_;
  const std::string fatalLine_;
  const Napi::FunctionReference onProbe_;
  const Napi::Reference<Napi::Int32Array> activityArray_;
  const int32_t* const activity_;
  std::vector<std::string> activityNames_;
  napi_threadsafe_function probe_ = nullptr;
  // Zero while no probe waits for its answer.
  std::atomic<double> probeSentMs_{0};
};

void startWatchdog(const Call& call) {
  // Never destroyed, because its thread runs until the process ends.
  static Watchdog* watchdog = nullptr;
  if (watchdog) throw Napi::Error::New(call.Env(), "The watchdog is already running");
  watchdog = new Watchdog(toObject(call[0], "options"));
}

}  // namespace

void exportWatchdog(Napi::Object addon) { define(addon, "startWatchdog", startWatchdog); }

}  // namespace saltbox
