#pragma once

#include <deque>

#include "harness/worker/device.hpp"

namespace torchgauge::worker {

/// Times a run and its phases, by the device's own clock.
class PhaseClock {
 public:
  explicit PhaseClock(at::Device device) : device_(device), start_(device), end_(device) {}

  void start();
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
};

}  // namespace torchgauge::worker
