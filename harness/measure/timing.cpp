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
                                               std::span<const Sample> baseline,
                                               const Field& read = &Sample::latency_ms) {
  std::map<std::pair<int, int>, std::optional<double>> baseline_ms;
  for (const Sample& sample : baseline) baseline_ms[{sample.launch, sample.round}] = read(sample);
  return by_launch(samples, [&](const Sample& sample) -> std::optional<double> {
    const std::optional<double> own = read(sample);
    const std::optional<double> partner = baseline_ms[{sample.launch, sample.round}];
    return own && partner ? std::optional(*partner / *own) : std::nullopt;
  });
}

/// Reads a sample's time in the phase, over all its steps.
Field time_in(const Phase& phase, const Work& work) {
  return [&](const Sample& sample) -> std::optional<double> {
    if (phase.span == Span::kMarked) return sample.phases[phase.time.name];
    if (phase.span == Span::kRestPerStep && work.decode_steps == 0) return std::nullopt;
    double rest_ms = sample.latency_ms;
    sample.phases.spread(
        [&](std::string_view, std::optional<double> ms) { rest_ms -= ms.value_or(0); });
    return rest_ms > 0 ? std::optional(rest_ms) : std::nullopt;
  };
}

}  // namespace

Estimate latency_of(std::span<const Sample> samples) {
  return summarise(samples, &Sample::latency_ms);
}

Estimate speedup_of(std::span<const Sample> samples, std::span<const Sample> baseline,
                    double confidence) {
  return across_launches(paired_ratios(samples, baseline), confidence);
}

std::vector<std::vector<double>> latencies_by_launch(std::span<const Sample> samples) {
  return by_launch(samples, &Sample::latency_ms);
}

std::vector<std::vector<double>> ratios_by_launch(std::span<const Sample> samples,
                                                  std::span<const Sample> baseline) {
  return paired_ratios(samples, baseline);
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
  const Work work(series);
  if (work.tokens > 0)
    metrics.set(work.task.rate(),
                reciprocal(1000 * static_cast<double>(series.batch_size * work.tokens), latency));
  double rest_ms = latency.value;
  for (const Phase& phase : work.phases) {
    const auto launches = by_launch(samples, time_in(phase, work));
    if (launches.empty() || (rest_ms <= 0 && phase.span != Span::kMarked)) continue;
    Estimate time = work.phases.size() == 1 ? latency : across_launches(launches);
    if (phase.span == Span::kMarked) {
      rest_ms -= time.value;
    } else {
      // The value follows from those that are reported beside it, and the spread from the samples.
      const auto steps = phase.span == Span::kRestPerStep ? work.decode_steps : 1;
      time = scaled(time, rest_ms / static_cast<double>(steps) / time.value);
    }
    metrics.set(phase.time, time);
  }
}

std::optional<Estimate> phase_speedup(const Series& series, const Phase& phase,
                                      std::span<const Sample> samples,
                                      std::span<const Sample> baseline, double confidence) {
  const Work work(series);
  const auto ratios = paired_ratios(samples, baseline, time_in(phase, work));
  return ratios.empty() ? std::nullopt : std::optional(across_launches(ratios, confidence));
}

}  // namespace torchgauge
