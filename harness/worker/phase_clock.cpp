#include "harness/worker/phase_clock.hpp"

#include <ATen/record_function.h>

namespace torchgauge::worker {
namespace {

void mark_in_trace(const char* label) { RECORD_USER_SCOPE(label); }

}  // namespace

void PhaseClock::start(Pause pause) {
  pause_ = std::move(pause);
  paused_ = {};
  marked_.clear();
  marked_tokens_ = 0;
  synchronize(device_);
  mark_in_trace("torchgauge|mark|start");
  start_.mark();
}

void PhaseClock::mark(const Metric& phase) {
  marks_.try_emplace(phase.name, device_).first->second.mark(paused_);
  marked_.push_back(phase.name);
  if (phase.name == kTtft.name) mark_in_trace("torchgauge|mark|ttft");
}

void PhaseClock::mark_token() {
  if (marked_tokens_ == tokens_.size()) tokens_.emplace_back(device_);
  tokens_[marked_tokens_++].mark(paused_);
  if (!pause_) return;
  const auto stopped = std::chrono::steady_clock::now();
  pause_(static_cast<std::int64_t>(marked_tokens_) - 1);
  paused_ += std::chrono::steady_clock::now() - stopped;
}

protocol::TakeSample::Reply PhaseClock::stop() {
  end_.mark(paused_);
  mark_in_trace("torchgauge|mark|end");
  protocol::TakeSample::Reply times{.latency_ms = end_.milliseconds_since(start_),
                                    .wall_ms = start_.wall_milliseconds_ago()};
  const Moment* last = &start_;
  for (const std::string_view phase : marked_) {
    const Moment& mark = marks_.at(phase);
    times.phases[phase] = mark.milliseconds_since(*std::exchange(last, &mark));
  }
  for (std::size_t i = 1; i < marked_tokens_; ++i)
    times.step_ms.push_back(tokens_[i].milliseconds_since(tokens_[i - 1]));
  return times;
}

}  // namespace torchgauge::worker
