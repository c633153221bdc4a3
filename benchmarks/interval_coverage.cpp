// How often the intervals of simulated comparisons hold the truth, with sampling sized and
// stopped as in `ab`. Exits 1 if that is not 93 to 97% in every setting.

#include <fmt/format.h>

#include <cmath>
#include <random>

#include "harness/stats/rounds.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

constexpr int kTrials = 4'000;
constexpr int kMinLaunches = 6;
constexpr int kMaxLaunches = 50;
constexpr double kPrecision = 0.01;

struct Coverage {
  double corrected = 0;
  double plain = 0;  ///< Of a t-interval that stops as soon as it is narrow.
  double launches = 0;
};

bool holds_one(const Estimate& estimate) {
  const Interval interval = estimate.interval.value_or(Interval{});
  return interval.low <= 1 && 1 <= interval.high;
}

Coverage simulate(double launch_noise, double pair_noise, std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  std::student_t_distribution<double> heavy(3);
  Coverage sum;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<std::vector<double>> launches;
    std::optional<Estimate> plain;
    for (int count = 1;; ++count) {
      const double luck = launch_noise * normal(random);
      const int rounds = choose_rounds(launches, {.launch_s = 1,
                                                  .round_s = 0.1,
                                                  .left_s = 3.0 * (kMaxLaunches + 1 - count),
                                                  .min_launches = kMinLaunches,
                                                  .precision = kPrecision,
                                                  .least = 4,
                                                  .most = 16});
      for (double& ratio : launches.emplace_back(static_cast<std::size_t>(rounds)))
        ratio = std::exp(luck + (pair_noise * heavy(random)));
      if (count < kMinLaunches || count % 2 == 1) continue;
      const Estimate estimate = across_launches(launches);
      if (!plain && relative_half_width(estimate) <= kPrecision) plain = estimate;
      if (count < kMaxLaunches && !is_precise(estimate, count, kPrecision)) continue;
      sum.corrected += holds_one(after_stopping(estimate, count, kPrecision)) ? 1 : 0;
      sum.plain += holds_one(plain.value_or(estimate)) ? 1 : 0;
      sum.launches += count;
      break;
    }
  }
  return {.corrected = sum.corrected / kTrials,
          .plain = sum.plain / kTrials,
          .launches = sum.launches / kTrials};
}

}  // namespace
}  // namespace torchgauge

int main() try {
  std::mt19937_64 random(20261226);
  bool met = true;
  for (const double launch_noise : {0.001, 0.005, 0.01, 0.015, 0.02, 0.05}) {
    for (const double pair_noise : {0.005, 0.02, 0.05}) {
      const auto [corrected, plain, launches] =
          torchgauge::simulate(launch_noise, pair_noise, random);
      fmt::print(
          "launches differ by {:.1f}%, pairs by {:.1f}%: covers {:.1f}% ({:.1f}% uncorrected), in "
          "{:.0f} launches\n",
          100 * launch_noise, 100 * pair_noise, 100 * corrected, 100 * plain, launches);
      met = met && corrected >= 0.93 && corrected <= 0.97;
    }
  }
  return met ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}
