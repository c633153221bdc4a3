#include "harness/measure/token_times.hpp"

#include <algorithm>

#include "harness/tasks/tasks.hpp"

namespace torchgauge {
namespace {

/// By nearest rank, so that it is a time that was measured.
double percentile_99(std::vector<double> times) {
  const auto rank = times.begin() + (((99 * std::ssize(times)) + 99) / 100) - 1;
  std::ranges::nth_element(times, rank);
  return *rank;
}

}  // namespace

void add_token_times(const StepTimes& steps, std::int64_t first_position, Result& result) {
  const auto per_run = static_cast<std::size_t>(Work(result.series).decode_steps);
  if (per_run == 0) return;
  const std::size_t per_point = (per_run + kMostTokenTimes - 1) / kMostTokenTimes;
  std::vector<std::vector<double>> points((per_run + per_point - 1) / per_point);
  std::vector<std::vector<double>> launches;
  std::vector<double> all;
  for (const auto& [launch, times] : steps) {
    if (times.empty()) return;
    launches.push_back(times);
    all.insert(all.end(), times.begin(), times.end());
    for (std::size_t i = 0; i < times.size(); ++i)
      points[i % per_run / per_point].push_back(times[i]);
  }
  if (all.empty()) return;
  const Estimate typical = across_launches(launches);
  result.metrics.set(kItlMedian, scaled(typical, median(all) / typical.value));
  result.metrics.set(kItlTail, percentile_99(all));
  for (std::size_t i = 0; i < points.size(); ++i) {
    result.token_times.push_back(
        {.position = first_position + static_cast<std::int64_t>(i * per_point),
         .median_ms = median(points[i]),
         .p99_ms = percentile_99(points[i])});
  }
}

}  // namespace torchgauge
