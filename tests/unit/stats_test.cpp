#include <cmath>
#include <numbers>

#include "harness/measure/timing.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using Launches = std::vector<std::vector<double>>;

TEST(Interval, MatchesAWorkedExample) {
  // Log medians of 0, 1 and 2 have mean 1 and deviation 1, and t is 4.302653 for two degrees of
  // freedom.
  const Estimate estimate =
      across_launches(Launches{{1, 1, 500}, {std::numbers::e}, {std::numbers::e, std::exp(3)}});
  EXPECT_NEAR(std::log(estimate.value), 1, 1e-9);
  EXPECT_NEAR(std::log(estimate.interval.value_or(Interval{}).low), 1 - (4.302653 / std::sqrt(3)),
              1e-6);
  EXPECT_NEAR(std::log1p(relative_half_width(estimate)), 4.302653 / std::sqrt(3), 1e-6);
}

TEST(Interval, OneLaunchGivesNoneAndNoDataGivesNoNumber) {
  EXPECT_FALSE(across_launches(Launches{{1, 2, 3}}).interval);
  EXPECT_THROW(across_launches({}), std::invalid_argument);
  EXPECT_THROW(across_launches(Launches{{1}, {0}}), std::invalid_argument);
  EXPECT_THROW(median({}), std::invalid_argument);
}

TEST(Speedup, CoversTheTruthThroughDriftSpikesAndEachProcesssLuck) {
  std::mt19937 random(2);
  std::normal_distribution<double> normal;
  const auto noise = [&] { return std::exp(0.02 * normal(random)) * (random() % 20 == 0 ? 3 : 1); };
  int covered = 0;
  std::vector<double> widths;
  for (int trial = 0; trial < 2000; ++trial) {
    std::vector<Sample> fast;
    std::vector<Sample> slow;
    for (int launch = 0; launch < 4; ++launch) {
      const double luck = std::exp(0.02 * normal(random));
      for (int round = 0; round < 8; ++round) {
        const double load = std::exp(0.3 * normal(random));
        fast.push_back({.launch = launch, .round = round, .latency_ms = load * luck * noise()});
        slow.push_back({.launch = launch, .round = round, .latency_ms = 1.5 * load * noise()});
      }
    }
    std::ranges::shuffle(slow, random);
    const Interval interval = speedup_of(fast, slow).interval.value_or(Interval{});
    if (interval.low < 1.5 && 1.5 < interval.high) ++covered;
    widths.push_back(interval.high / interval.low);
  }
  EXPECT_NEAR(covered / 2000.0, 0.95, 0.02);
  EXPECT_LT(median(widths), 1.1);
}

TEST(Timing, RatesAndTpotFollowTheirDefinitions) {
  Series series = some_series();
  series.batch_size = 2;
  const std::vector<Sample> samples{{.launch = 0, .latency_ms = 400, .phases = with_ttft(100)},
                                    {.launch = 1, .latency_ms = 625, .phases = with_ttft(100)}};
  Metrics metrics;
  set_timing_metrics(series, samples, latency_of(samples), metrics);
  const auto of = [&](const Metric& metric) { return metrics.get(metric).value_or(Estimate{}); };
  EXPECT_NEAR(of(kLatency).value, 500, 1e-9);
  EXPECT_NEAR(of(kTpot).value, 100, 1e-9);
  EXPECT_NEAR(of(kTokenRate).value, 20, 1e-9);
  EXPECT_NEAR(relative_half_width(of(kTokenRate)), relative_half_width(of(kLatency)), 1e-9);
  EXPECT_FALSE(metrics.get(kPromptRate));

  series.mode = Mode::kForward;
  metrics = {};
  set_timing_metrics(series, samples, latency_of(samples), metrics);
  EXPECT_NEAR(of(kPromptRate).value, 32, 1e-9);
  EXPECT_EQ(metrics.all().size(), 2);

  const std::vector<Sample> unmarked{{.launch = 0, .latency_ms = 400},
                                     {.launch = 1, .latency_ms = 625}};
  series.mode = Mode::kDecode;
  metrics = {};
  set_timing_metrics(series, unmarked, latency_of(unmarked), metrics);
  EXPECT_NEAR(of(kTpot).value, 100, 1e-9);
  EXPECT_NEAR(of(kTokenRate).value, 20, 1e-9);
  EXPECT_EQ(metrics.all().size(), 3);

  series.mode = Mode::kPrefill;
  metrics = {};
  set_timing_metrics(series, unmarked, latency_of(unmarked), metrics);
  EXPECT_EQ(of(kTtft), of(kLatency));
  EXPECT_NEAR(of(kPromptRate).value, 32, 1e-9);
  EXPECT_EQ(metrics.all().size(), 3);
}

TEST(Timing, AWorkerThatLeavesNoTimeForDecodingHasNoTpot) {
  const std::vector<Sample> samples{{.latency_ms = 100, .phases = with_ttft(100)}};
  Metrics metrics;
  set_timing_metrics(some_series(), samples, latency_of(samples), metrics);
  EXPECT_TRUE(metrics.get(kTtft));
  EXPECT_FALSE(metrics.get(kTpot));
}

}  // namespace
}  // namespace torchgauge
