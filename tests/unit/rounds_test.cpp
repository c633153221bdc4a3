#include "harness/stats/rounds.hpp"

#include <cmath>

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using Launches = std::vector<std::vector<double>>;

Launches simulated(std::size_t count, double luck, double noise) {
  std::mt19937 random(7);
  std::normal_distribution<double> normal;
  Launches launches(count, std::vector<double>(8));
  for (std::vector<double>& launch : launches) {
    const double own = luck * normal(random);
    for (double& value : launch) value = std::exp(own + (noise * normal(random)));
  }
  return launches;
}

constexpr RoundsProblem kMinute{
    .launch_s = 2, .round_s = 0.1, .left_s = 60, .least = 2, .most = 64};

TEST(Rounds, TheVariancesAreThoseThatMadeTheSamples) {
  const Variances found = estimate_variances(simulated(400, 0.02, 0.01));
  EXPECT_NEAR(std::sqrt(found.between), 0.02, 0.002);
  EXPECT_NEAR(std::sqrt(found.within), 0.01, 0.001);
}

TEST(Rounds, ThereAreMoreWhereALaunchIsDearOrARoundIsNoisy) {
  RoundsProblem problem = kMinute;
  problem.left_s = 12'000;
  const Launches usual = simulated(40, 0.01, 0.02);
  const int rounds = choose_rounds(usual, problem);
  EXPECT_LT(choose_rounds(simulated(40, 0.08, 0.005), problem), rounds);
  EXPECT_GT(choose_rounds(simulated(40, 0.001, 0.06), problem), rounds);
  problem.launch_s = 0.05;
  EXPECT_LT(choose_rounds(usual, problem), rounds);
}

TEST(Rounds, TheyLeaveTimeForTheLaunchesThatMustFollowAndStopAtThePrecision) {
  RoundsProblem problem = kMinute;
  problem.min_launches = 20;
  EXPECT_THAT(choose_rounds({}, problem), testing::AllOf(testing::Gt(2), testing::Le(10)));
  problem.left_s = 0;
  EXPECT_EQ(choose_rounds({}, problem), 2);
  problem = kMinute;
  problem.min_launches = 4;
  problem.precision = 0.5;
  EXPECT_EQ(choose_rounds({}, problem), 2);
}

}  // namespace
}  // namespace torchgauge
