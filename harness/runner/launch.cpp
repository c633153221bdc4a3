#include "harness/runner/launch.hpp"

#include <algorithm>

namespace torchgauge {
namespace {

constexpr double kWarmUpMs = 100;
constexpr int kMaxWarmUpRuns = 20;

/// A first run this long is warm-up enough. On a GPU it includes seconds of one-off work.
constexpr double self_warming_ms(Device device) { return device == Device::kCpu ? 1000 : 10'000; }

}  // namespace

template <typename Step>
void Launch::step(const Step& work) {
  side_->step([&] {
    worker_->process().resume();
    work();
    worker_->process().suspend();
  });
  if (side_->failure) worker_.reset();
}

void Launch::check(const protocol::Evidence& evidence, int runs) {
  const Series& series = side_->spec.series;
  const std::int64_t expected_calls =
      side_->compiled ? runs * std::max<std::int64_t>(1, series.new_tokens) : 0;
  if (evidence.compiled_calls != expected_calls) {
    throw CaseFailure(Status::kFailToRun,
                      fmt::format("{} made {} compiled calls where the work has {}, so its time is "
                                  "not that of the backend",
                                  series.backend, evidence.compiled_calls, expected_calls));
  }
  if (!side_->token_digest) side_->token_digest = evidence.token_digests.at(0);
  if (evidence.token_digests != std::vector{*side_->token_digest}) {
    throw CaseFailure(
        Status::kFailAccuracy,
        "runs of the same input chose different tokens, so what is checked is not what was timed");
  }
}

protocol::TakeSample::Reply Launch::run(int iterations) {
  protocol::TakeSample::Reply reply =
      worker_->call(protocol::TakeSample{.iterations = iterations}, side_->limit);
  check(reply.evidence, iterations);
  return reply;
}

void Launch::await_start() {
  step([&] { worker_->call(protocol::Hello{}, side_->limit); });
}

void Launch::load() {
  step([&] {
    side_->load_s.push_back(worker_->call(side_->load, side_->limit).load_s);
    warm_ms_ = run(1).latency_ms;
    if (warm_ms_ > self_warming_ms(side_->load.device)) return;
    // The first run pays for one-off work, and says little about how long the others take.
    double spent_ms = 0;
    for (int runs = 0; spent_ms < kWarmUpMs && runs < kMaxWarmUpRuns; ++runs) {
      warm_ms_ = run(1).latency_ms;
      spent_ms += warm_ms_;
    }
  });
}

void Launch::sample(int launch, int round, int iterations) {
  step([&] {
    const protocol::TakeSample::Reply reply = run(iterations);
    side_->samples.push_back({.launch = launch,
                              .round = round,
                              .iterations = iterations,
                              .latency_ms = reply.latency_ms,
                              .ttft_ms = reply.ttft_ms});
  });
}

void Launch::capture() {
  step([&] { check(worker_->call(protocol::Capture{.output = side_->capture}, side_->limit), 1); });
}

void Launch::measure_memory() {
  step([&] { side_->memory = worker_->call(protocol::MeasureMemory{}, side_->limit); });
}

}  // namespace torchgauge
