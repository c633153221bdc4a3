#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

// Watches a series run by run, as a nightly job does. docs/regressions.md explains the rule.
namespace torchgauge {

struct Alarm {
  std::size_t first = 0;  ///< The first run at the new level.
  std::size_t last = 0;   ///< The run that confirmed it.
};

struct Watch {
  std::size_t seen = 0;  ///< How many runs.
  /// Each rests on the runs up to its own alone, so later runs never move it.
  std::vector<Alarm> alarms;
  std::optional<std::size_t> suspect;  ///< Where the last runs seem to start a new level.
};

/// Goes on from the runs that `watch` has seen, which must be the first of these. `logs` are the
/// logarithms of the values, and a change must be `floor` or more, in the same unit.
void watch_series(std::span<const double> logs, double floor, Watch& watch);

}  // namespace torchgauge
