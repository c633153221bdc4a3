#pragma once

#include <span>
#include <vector>

// A launch costs more than a round, but only a further launch averages out a process's own luck.
namespace torchgauge {

/// The variances of log values: of a launch's luck, and of a round within its launch.
struct Variances {
  double between = 0;
  double within = 0;
};

/// From positive values, one list for each launch. With few of them it stays near what is usual.
Variances estimate_variances(std::span<const std::vector<double>> launches);

struct RoundsProblem {
  double launch_s = 0;  ///< All that a launch takes but its rounds.
  double round_s = 0;
  double left_s = 0;
  int min_launches = 2;
  double precision = 0;  ///< 0 for as narrow an interval as the time allows.
  int least = 1;         ///< Rounds. More come in pairs.
  int most = 1;
};

/// The rounds for the launches that follow these: as many as reach the precision soonest, or else
/// give the narrowest interval in the time that is left.
int choose_rounds(std::span<const std::vector<double>> launches, const RoundsProblem& problem);

}  // namespace torchgauge
