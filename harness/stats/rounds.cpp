#include "harness/stats/rounds.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "harness/stats/stopping.hpp"
#include "harness/stats/student.hpp"

namespace torchgauge {
namespace {

/// Those of a shared machine. They count as so many observations.
constexpr Variances kUsual{.between = 0.005 * 0.005, .within = 0.025 * 0.025};
constexpr double kUsualWeight = 2;

/// Whether the precision is missed, and then the half-width, or else the time. Less is better.
using Outlook = std::pair<bool, double>;

Outlook outlook_with(int rounds, std::span<const std::vector<double>> launches,
                     const Variances& variances, const RoundsProblem& problem) {
  const auto variance_of = [&](auto count) {
    return variances.between + (variances.within / static_cast<double>(count));
  };
  double so_far = 0;
  for (const std::vector<double>& launch : launches) so_far += variance_of(launch.size());
  const auto done = static_cast<int>(launches.size());
  const double each_s = problem.launch_s + (rounds * problem.round_s);
  constexpr int kFarAhead = 100'000;
  Outlook best{true, std::numeric_limits<double>::infinity()};
  const double fitting = std::min<double>(problem.left_s / each_s, kFarAhead);
  for (int more = std::max(1, problem.min_launches - done); more <= fitting; ++more) {
    const int count = done + more;
    const double reach =
        t_reach(kConfidence, count - 1) * std::sqrt(so_far + (more * variance_of(rounds))) / count;
    const Estimate likely{.value = 1, .interval = Interval{.high = std::exp(reach)}};
    if (is_precise(likely, count, problem.precision)) return {false, more * each_s};
    best = {true, reach};
    // The quantiles are slow to compute, and a tenth more launches is fine enough.
    more += std::min(more / 10, std::max(0, static_cast<int>(fitting) - more - 1));
  }
  return best;
}

}  // namespace

Variances estimate_variances(std::span<const std::vector<double>> launches) {
  double squares = kUsualWeight * kUsual.within;
  double freedom = kUsualWeight;
  double mean_share = 0;  // Of the variance within, that a launch's median keeps.
  std::vector<double> centres;
  for (const std::vector<double>& values : launches) {
    const double centre = median(values);
    centres.push_back(std::log(centre));
    // A median passes over a spike, so a spike must not count for much here.
    constexpr double kSpike = 0.1;
    for (const double value : values)
      squares += std::pow(std::min(std::abs(std::log(value / centre)), kSpike), 2);
    freedom += static_cast<double>(values.size()) - 1;
    mean_share += 1 / static_cast<double>(values.size() * launches.size());
  }
  const double within = squares / freedom;
  if (centres.size() < 2) return {.between = kUsual.between, .within = within};
  const double others = static_cast<double>(centres.size()) - 1;
  const double mean = std::reduce(centres.begin(), centres.end()) / (others + 1);
  double spread = 0;
  for (const double centre : centres) spread += (centre - mean) * (centre - mean);
  const double luck = std::max(0.0, spread - (others * within * mean_share));
  return {.between = (luck + (kUsualWeight * kUsual.between)) / (others + kUsualWeight),
          .within = within};
}

int choose_rounds(std::span<const std::vector<double>> launches, const RoundsProblem& problem) {
  const Variances variances = estimate_variances(launches);
  int chosen = problem.least;
  Outlook best = outlook_with(chosen, launches, variances, problem);
  for (int rounds = (problem.least / 2 * 2) + 2; rounds <= problem.most; rounds += 2) {
    const Outlook outlook = outlook_with(rounds, launches, variances, problem);
    if (outlook < best) std::tie(best, chosen) = std::pair(outlook, rounds);
  }
  return chosen;
}

}  // namespace torchgauge
