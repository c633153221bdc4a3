#pragma once

#include "harness/history/change.hpp"
#include "harness/stats/steps.hpp"

// From each metric's steps to a series' changes.
namespace torchgauge {

/// A shift, with where it lies among its series' runs.
struct PlacedShift {
  Shift shift;
  const RunSummary* run_before = nullptr;
  const RunSummary* first_run = nullptr;
  std::size_t place = 0;
  // It began at one of these places, or between them.
  std::size_t earliest = 0;
  std::size_t latest = 0;
  std::size_t confirmed_at = 0;
  bool has_note = false;  ///< It was accepted itself, though it may have grown since.
};

inline StepRule rule_of(const Metric& metric) {
  return {.floor = metric.floor, .lower_is_better = metric.better == Better::kLower};
}

/// Whether the metric says how fast the work itself is done.
bool is_a_speed(const Metric& metric);

PlacedShift shift_of(const Track& track, const Metric& metric, const Points& points,
                     const Step& step);

/// Shifts that may have begun in one run, and go one way, are one change. Oldest first.
std::vector<Change> changes_from(const Track& track, std::vector<PlacedShift> shifts);

/// The same for shifts that are known to belong together.
std::vector<Change> one_change_from(const Track& track, std::vector<PlacedShift> shifts);

}  // namespace torchgauge
