#include "harness/bisect/levels.hpp"

#include <cmath>

namespace torchgauge {

std::optional<Phase> paired_phase(const Metric& metric, const Series& series) {
  for (const Metric& whole : {kLatency, kSpeedup, kTokenRate, kPromptRate}) {
    if (metric.name == whole.name)
      return Phase{.time = kLatency, .speedup = kSpeedup, .span = Span::kRest};
  }
  for (const Work work(series); const Phase& phase : work.phases) {
    if (metric.name == phase.time.name || metric.name == phase.speedup.name) return phase;
  }
  return std::nullopt;
}

Level level_of_speedup(const Estimate& speedup, int launches) {
  return {.value = -std::log(speedup.value),
          .reach = std::log1p(relative_half_width(speedup)),
          .launches = launches};
}

Level level_of(const Metric& metric, std::span<const Result> comparisons) {
  const auto figure = [&](const Metrics& metrics, const Metric& wanted) {
    const std::optional<Estimate> found = metrics.get(wanted);
    if (!found || (found->value <= 0 && wanted.unit != "count"))
      throw InputError("--metric: this case has no {}", metric.name);
    return *found;
  };
  if (const auto phase = paired_phase(metric, comparisons.front().series))
    return level_of_speedup(figure(comparisons.back().metrics, phase->speedup),
                            comparisons.back().sampling.value_or(Sampling{}).launches);

  std::vector<std::vector<double>> ratios;
  for (const Result& result : comparisons) {
    const double head = figure(result.metrics, metric).value;
    const double base = figure(result.ab.value_or(AbOutcome{}).a_metrics, metric).value;
    if (metric.unit == "count") return {.value = head - base};
    ratios.push_back({head / base});
  }
  // One comparison says nothing of its own noise, which three times the metric's floor covers.
  constexpr double kUsualFloor = 0.05;
  const double alone = 3 * (metric.is_watched() ? metric.floor : kUsualFloor);
  const Estimate ratio = across_launches(ratios);
  const double spread = std::log1p(relative_half_width(ratio));
  return {.value = std::log(ratio.value),
          .reach = ratios.size() < 3 ? std::min(alone, std::max(spread, alone / 3)) : spread};
}

}  // namespace torchgauge
