#pragma once

#include <deque>
#include <functional>

#include "harness/worker/device.hpp"

namespace torchgauge::worker {

/// Times a run and its phases, by the device's own clock.
class PhaseClock {
 public:
  explicit PhaseClock(at::Device device) : device_(device), start_(device), end_(device) {}

  /// Called at each mark between tokens, with the steps so far. Its time is not counted.
  using Pause = std::function<void(std::int64_t steps)>;
  void start(Pause pause = {});
  /// Ends this phase, which began where the last one ended.
  void mark(const Metric& phase);
  /// Comes before the first decode step, and after each. Nothing waits for the device.
  void mark_token();
  /// Waits for the device.
  protocol::TakeSample::Reply stop();

 private:
  at::Device device_;
  Moment start_, end_;
  std::map<std::string_view, Moment> marks_;
  std::vector<std::string_view> marked_;  ///< In this run, in order.
  std::deque<Moment> tokens_;             ///< They are kept for the next run.
  std::size_t marked_tokens_ = 0;
  Pause pause_;
  std::chrono::steady_clock::duration paused_{};
};

}  // namespace torchgauge::worker
