#include "harness/measure/timing.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "harness/stats/drift.hpp"

namespace torchgauge {
namespace {

using Field = std::function<std::optional<double>(const Sample&)>;

std::vector<std::vector<double>> by_launch(std::span<const Sample> samples, const Field& read) {
  std::map<int, std::vector<double>> numbered;
  for (const Sample& sample : samples) {
    if (const auto value = read(sample)) numbered[sample.launch].push_back(*value);
  }
  std::vector<std::vector<double>> launches;
  launches.reserve(numbered.size());
  for (auto& [launch, values] : numbered) launches.push_back(std::move(values));
  return launches;
}

Estimate summarise(std::span<const Sample> samples, const Field& read) {
  return across_launches(by_launch(samples, read));
}

std::vector<std::vector<double>> paired_ratios(std::span<const Sample> samples,
                                               std::span<const Sample> baseline) {
  std::map<std::pair<int, int>, double> baseline_ms;
  for (const Sample& sample : baseline)
    baseline_ms[{sample.launch, sample.round}] = sample.latency_ms;
  return by_launch(samples, [&](const Sample& sample) -> std::optional<double> {
    const auto partner = baseline_ms.find({sample.launch, sample.round});
    return partner == baseline_ms.end() ? std::nullopt
                                        : std::optional(partner->second / sample.latency_ms);
  });
}

}  // namespace

Estimate latency_of(std::span<const Sample> samples) {
  return summarise(samples, &Sample::latency_ms);
}

Estimate speedup_of(std::span<const Sample> samples, std::span<const Sample> baseline,
                    double confidence) {
  return across_launches(paired_ratios(samples, baseline), confidence);
}

std::optional<double> latency_drift(std::span<const Sample> samples) {
  return drift_within(by_launch(samples, &Sample::latency_ms));
}

std::optional<double> speedup_drift(std::span<const Sample> samples,
                                    std::span<const Sample> baseline) {
  return drift_within(paired_ratios(samples, baseline));
}

void set_timing_metrics(const Series& series, std::span<const Sample> samples,
                        const Estimate& latency, Metrics& metrics) {
  metrics.set(kLatency, latency);
  if (std::ranges::all_of(samples, [](const Sample& sample) { return sample.wall_ms > 0; }))
    metrics.set(kWall, summarise(samples, &Sample::wall_ms));
  const auto per_second = [&](std::int64_t tokens) {
    return reciprocal(1000 * static_cast<double>(series.batch_size * tokens), latency);
  };
  if (series.mode == Mode::kForward) {
    metrics.set(kPromptRate, per_second(series.prompt_tokens));
    return;
  }
  const Estimate ttft = summarise(samples, &Sample::ttft_ms);
  metrics.set(kTtft, ttft);
  metrics.set(kTokenRate, per_second(series.new_tokens));
  if (series.new_tokens == 1) return;
  // The value follows from the two that are reported beside it, and the spread from the samples.
  const Estimate decode = summarise(
      samples, [](const Sample& sample) { return sample.latency_ms - sample.ttft_ms.value_or(0); });
  const double tpot_ms = (latency.value - ttft.value) / static_cast<double>(series.new_tokens - 1);
  metrics.set(kTpot, scaled(decode, tpot_ms / decode.value));
}

}  // namespace torchgauge
