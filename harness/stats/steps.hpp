#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "harness/stats/alarms.hpp"

namespace torchgauge {

/// A better level sets no standard unless it lasts longer than this.
inline constexpr std::size_t kLongestDip = 7;

/// A change of level, in the light of all the runs since.
struct Step {
  std::size_t last_before = 0;  ///< The last run known to be at the old level.
  std::size_t first = 0;        ///< The first run at the new one.
  std::size_t doubt = 0;        ///< By how many runs `first` may be off.
  Alarm alarm;                  ///< As it was raised, which later runs never move.
  /// The first runs of the alarms that ended its dips.
  std::vector<std::size_t> resumed;
  double before = 0;
  double initial = 0;  ///< The level that it stepped to.
  double after = 0;    ///< The same, less what later steps have taken back, unless that is all.
  double latest = 0;   ///< The level that the series has come to since.
  bool confirmed = false;
  bool gradual = false;
  bool undone = false;  ///< A later level is back at the old one, or past it.
  bool flips = false;   ///< The series goes back and forth between the two levels.
};

/// What is known of the quantity that is watched.
struct StepRule {
  double floor = 0;  ///< The least change, as a share.
  bool lower_is_better = true;
};

/// The steps in positive values, oldest first. It goes on from a watch that has seen the first of
/// the values, or none.
std::vector<Step> find_steps(std::span<const double> values, StepRule rule, Watch& watch);

/// The step from one series to another that takes over, where it is known which run was the first.
/// It may be of no size. `old` needs kMinHistory values, and `now` one. `later` are the steps in
/// `now`, and the places in both count from its start.
struct Handover {
  Step step;
  bool is_clear = false;  ///< Larger than the noise and the floor.
};
Handover step_across(std::span<const double> old, std::span<const double> now,
                     std::span<const Step> later, StepRule rule);

}  // namespace torchgauge
