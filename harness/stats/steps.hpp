#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "harness/stats/alarms.hpp"

namespace torchgauge {

/// A change of level, in the light of all the runs since.
struct Step {
  std::size_t last_before = 0;  ///< The last run known to be at the old level.
  std::size_t first = 0;        ///< The first run at the new one.
  std::size_t alarm = 0;        ///< The same as it seemed at first, which later runs never move.
  double before = 0;
  double after = 0;
  double latest = 0;  ///< The level that the series has come to since.
  bool confirmed = false;
  bool gradual = false;
  bool undone = false;  ///< A later level is back at the old one, or past it.
};

/// The steps in positive values, oldest first. `floor` is the least change, as a share.
/// It goes on from a watch that has seen the first of the values, or none.
std::vector<Step> find_steps(std::span<const double> values, double floor, Watch& watch);

}  // namespace torchgauge
