#include <cmath>

#include "harness/base/dates.hpp"
#include "harness/measure/ab_outcome.hpp"
#include "harness/pytorch_compat/importer.hpp"
#include "harness/stats/drift.hpp"
#include "harness/stats/steps.hpp"
#include "harness/stats/stopping.hpp"
#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

std::vector<Step> steps_in(std::span<const double> values) {
  Watch watch;
  return find_steps(values, {.floor = 0.01}, watch);
}

TEST(Steps, AreFoundInNoiseWhateverTheUnitAndNoiseAloneHasNone) {
  std::mt19937 random(5);
  std::student_t_distribution<double> heavy(3);
  int found = 0;
  for (int trial = 0; trial < 1000; ++trial) {
    std::vector<double> values(64);
    const double unit = std::pow(10.0, trial % 12);
    for (double& value : values)
      value = unit * std::exp(0.0058 * heavy(random)) * (random() % 100 == 0 ? 1.3 : 1);
    EXPECT_TRUE(std::ranges::none_of(steps_in(values), &Step::confirmed));
    for (double& value : std::span(values).last(4)) value *= 1.05;
    const std::vector<Step> steps = steps_in(values);
    if (steps.size() == 1 && steps.front().confirmed && steps.front().first >= 58) ++found;
  }
  EXPECT_GE(found, 950);
}

/// How many series of 200 runs, from `next`, have a confirmed step after their 40th run.
int count_stepped(const std::function<double(int)>& next) {
  int stepped = 0;
  for (int trial = 0; trial < 50; ++trial) {
    std::vector<double> values(200);
    for (int run = 0; double& value : values) value = std::exp(next(run++));
    const auto is_late = [](const Step& step) { return step.confirmed && step.first > 40; };
    if (std::ranges::any_of(steps_in(values), is_late)) ++stepped;
  }
  return stepped;
}

TEST(Steps, AreNotTheSwingsOfACycleOrFlipsBetweenTwoLevels) {
  std::mt19937 random(11);
  std::normal_distribution<double> noise(0, 0.005);
  const auto cycle = [&](int run) { return (0.03 * std::sin(run / 3.8)) + noise(random); };
  const auto flips = [&](int) { return (random() % 2 == 0 ? 0.05 : 0) + noise(random); };
  EXPECT_LE(count_stepped(cycle), 2);
  EXPECT_LE(count_stepped(flips), 2);
  EXPECT_EQ(count_stepped([&](int run) { return cycle(run) + (run < 150 ? 0 : 0.12); }), 50);
  EXPECT_EQ(count_stepped([&](int run) { return flips(run) + (run < 150 ? 0 : 0.12); }), 50);
}

TEST(Steps, ThatAreSmallArePlacedByAllTheRunsSince) {
  std::mt19937 random(12);
  std::lognormal_distribution<double> noise(0, 0.01);
  int late_alarms = 0;
  int misplaced = 0;
  for (int trial = 0; trial < 200; ++trial) {
    std::vector<double> values(200);
    for (int run = 0; double& value : values) value = noise(random) * (run++ < 60 ? 1 : 1.017);
    const std::vector<Step> steps = steps_in(values);
    if (steps.size() != 1 || !steps.front().confirmed) continue;
    if (steps.front().alarm.first > 70) ++late_alarms;
    if (steps.front().first > 70) ++misplaced;
  }
  EXPECT_LT(4 * misplaced, late_alarms);
}

TEST(Steps, AreTheSameWhetherRunsComeOneByOneOrAllAtOnce) {
  std::mt19937 random(13);
  std::lognormal_distribution<double> noise(0, 0.01);
  std::vector<double> values(300);
  for (int run = 0; double& value : values)
    value = noise(random) * (1 + (0.04 * std::floor(run++ / 47.0)));
  const auto places = [](const std::vector<Step>& steps) {
    std::vector<std::pair<std::size_t, bool>> found(steps.size());
    std::ranges::transform(steps, found.begin(),
                           [](const Step& step) { return std::pair(step.first, step.confirmed); });
    return found;
  };
  Watch watch;
  for (std::size_t seen = 1; seen <= values.size(); ++seen) {
    const auto so_far = std::span(values).first(seen);
    ASSERT_EQ(places(find_steps(so_far, {.floor = 0.01}, watch)), places(steps_in(so_far))) << seen;
  }
  EXPECT_GE(watch.alarms.size(), 5);
}

TEST(Steps, InExactValuesMustReachTheFloor) {
  std::vector<double> values(40, 100);
  std::ranges::fill(std::span(values).last(10), 100.5);
  EXPECT_TRUE(steps_in(values).empty());
  std::ranges::fill(std::span(values).last(10), 103);
  EXPECT_EQ(steps_in(values).at(0).first, 30);
}

TEST(Stopping, KeepsTheCoverageAndThePrecision) {
  std::mt19937 random(6);
  std::lognormal_distribution<double> luck(0, 0.015);
  constexpr int kTrials = 4000;
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<std::vector<double>> launches;
    const auto count = [&] { return static_cast<int>(launches.size()); };
    while (count() < 6 || !is_precise(across_launches(launches), count(), 0.01))
      launches.insert(launches.end(), {{luck(random)}, {luck(random)}});
    const Estimate estimate = after_stopping(across_launches(launches), count(), 0.01);
    ASSERT_LE(relative_half_width(estimate), 0.01 + 1e-12);
    if (verdict_of(estimate, 0.01) == AbVerdict::kNoChange) ++covered;
  }
  EXPECT_NEAR(covered, 0.95 * kTrials, 0.015 * kTrials);
}

TEST(AbVerdicts, FollowTheInterval) {
  const auto verdict = [](double low, double high) {
    return verdict_of(
        {.value = std::sqrt(low * high), .interval = Interval{.low = low, .high = high}}, 0.01);
  };
  EXPECT_EQ(verdict(1.01, 1.2), AbVerdict::kFaster);
  EXPECT_EQ(verdict(0.9, 0.999), AbVerdict::kSlower);
  EXPECT_EQ(verdict(0.995, 1.01), AbVerdict::kNoChange);
  EXPECT_EQ(verdict(0.95, 1.01), AbVerdict::kInconclusive);
}

TEST(Drift, IsFoundOnlyWhereLaunchesAgreeOnIt) {
  std::mt19937 random(7);
  std::lognormal_distribution<double> noise(0, 0.03);
  const auto drifts = [&](double slope) {
    std::vector<std::vector<double>> launches(8);
    for (auto& launch : launches) {
      for (int round = 0; round < 16; ++round)
        launch.push_back(noise(random) * (1 - (slope * round)));
    }
    return drift_within(launches).has_value() ? 1 : 0;
  };
  int steady = 0;
  int warming = 0;
  for (int trial = 0; trial < 200; ++trial) {
    steady += drifts(0);
    warming += drifts(0.01);
  }
  EXPECT_LE(steady, 2);
  EXPECT_GE(warming, 195);
}

TEST(Dates, ReadBackWhatIsWrittenAndNoHash) {
  std::mt19937 random(8);
  for (int trial = 0; trial < 500; ++trial) {
    const std::string time = utc_time(static_cast<double>(random())).value_or("");
    EXPECT_EQ(parse_time(time), time);
  }
  EXPECT_EQ(parse_time("2026-12-25 02:00:00.5 +02:00"), "2026-12-25T00:00:00Z");
  for (const char* path :
       {"a/20261225/b.csv", "2026/12/25/b", "2026.12.25", "202612250200/b", "date2026-12-25/b"})
    EXPECT_EQ(date_in(path), "2026-12-25T00:00:00Z") << path;
  EXPECT_FALSE(date_in("a/f20261225e/b.csv"));
}

constexpr const char* kPytorchYaml = R"(skip:
  all: &huge [a]
  control_flow: [b, *huge]
tolerance: {higher_inference: [b, c], higher_training: [d]}
only_fp32: [d]
)";

TEST_F(SuiteTest, TakesSkipsAndTolerancesFromPytorchsYaml) {
  write("hf.yaml", kPytorchYaml);
  const std::string suite =
      "defaults: {pytorch_yaml: hf.yaml, mode: forward, dtype: float16}\nmodels: [a, b, {model: c, "
      "tolerance: 0.5}, d]";
  std::vector<std::pair<bool, double>> found;
  for (const Case& spec : cases(suite))
    found.emplace_back(spec.skip_reason.has_value(), spec.tolerance);
  EXPECT_EQ(found, (decltype(found){{true, 1e-3},
                                    {true, 1e-3},
                                    {false, 4e-3},
                                    {true, 4e-3},
                                    {false, 0.5},
                                    {false, 0.5},
                                    {true, 1e-3},
                                    {true, 1e-3}}));

  write("hf.yaml", "models: [a]");
  EXPECT_THAT(refusal([&] { cases(suite); }), HasSubstr("is not like PyTorch's"));
  write("hf.yaml", "skip: {all: &loop [*loop]}");
  EXPECT_THAT(refusal([&] { cases(suite); }), HasSubstr("hf.yaml:1: nested deeper"));
  std::mt19937 random(10);
  for (int trial = 0; trial < 300; ++trial) {
    write("hf.yaml", mutate(kPytorchYaml, random));
    EXPECT_THAT(refusal([&] { cases(suite); }), testing::ContainsRegex("accepted|hf.yaml"));
  }
}

}  // namespace
}  // namespace torchgauge
