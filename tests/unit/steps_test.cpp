// What later runs make of a step. history_test.cpp has how steps are found.

#include "harness/stats/steps.hpp"

#include <cmath>

#include "harness/store/commit_order.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

/// Levels, each with its number of runs.
using Levels = std::vector<std::pair<double, int>>;

class StepRules : public testing::Test {
 protected:
  std::vector<double> draw(const Levels& levels) {
    std::vector<double> values;
    for (const auto& [level, runs] : levels) {
      for (int run = 0; run < runs; ++run) values.push_back(level * noise_(random_));
    }
    return values;
  }

  /// The confirmed steps for the worse that still stand.
  static std::vector<Step> open_in(std::span<const double> values, bool lower_is_better = true) {
    Watch watch;
    std::vector<Step> steps =
        find_steps(values, {.floor = 0.01, .lower_is_better = lower_is_better}, watch);
    std::erase_if(steps, [&](const Step& step) {
      return !step.confirmed || step.undone || step.flips ||
             (step.after > step.before) != lower_is_better;
    });
    return steps;
  }

  /// Of 100 series with these levels.
  int count_open(const Levels& levels, bool lower_is_better = true) {
    int open = 0;
    for (int trial = 0; trial < 100; ++trial)
      open += open_in(draw(levels), lower_is_better).empty() ? 0 : 1;
    return open;
  }

 private:
  std::mt19937 random_{21};
  std::lognormal_distribution<double> noise_{0, 0.01};
};

TEST_F(StepRules, HalfAsSlowAgainIsConfirmedOnItsSecondRun) {
  EXPECT_EQ(count_open({{100, 30}, {150, 1}}), 0);
  EXPECT_GE(count_open({{100, 30}, {150, 2}}), 99);
  EXPECT_GE(count_open({{100, 6}, {150, 2}}), 99);
  EXPECT_EQ(count_open({{100, 30}, {130, 2}}), 0);
  EXPECT_EQ(count_open({{100, 30}, {200, 2}, {100, 2}}), 0);
}

TEST_F(StepRules, AShortDipSetsNoStandardAndALongOneDoes) {
  for (const int runs : {2, 3, 7}) {
    EXPECT_EQ(count_open({{100, 20}, {60, runs}, {100, 30}}), 0) << runs;
    EXPECT_EQ(count_open({{100, 20}, {160, runs}, {100, 30}}, false), 0) << runs;
  }
  EXPECT_EQ(count_open({{100, 20}, {60, 10}, {100, 30}}), 100);
  const std::vector<Step> steps = open_in(draw({{100, 20}, {70, 4}, {110, 20}}));
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].last_before, 23);
  EXPECT_NEAR(steps[0].after / steps[0].before, 1.1, 0.015);
}

TEST_F(StepRules, FlipsRaiseNoLastingAlarmUntilTheSeriesStays) {
  for (const int runs : {4, 6, 10, 15}) {
    Levels levels{{100, 20}};
    for (int flip = 0; flip < 3; ++flip) levels.insert(levels.end(), {{100, runs}, {120, runs}});
    EXPECT_EQ(count_open(levels), 0) << runs;
    levels.emplace_back(120, 3 * runs);
    EXPECT_EQ(count_open(levels), 100) << runs;
  }
  // A change that was reverted and has landed again is no flip, and nor are two spikes.
  EXPECT_EQ(count_open({{100, 30}, {120, 10}, {100, 10}, {120, 10}}), 100);
  EXPECT_EQ(count_open({{100, 30}, {120, 9}, {99, 1}, {120, 9}, {99, 1}, {120, 9}}), 100);
  EXPECT_EQ(count_open({{100, 30}, {120, 10}, {100, 10}, {120, 20}, {99, 1}, {120, 5}}), 100);
}

TEST_F(StepRules, ACycleEndsWithNoAlarmWhereverItStarts) {
  for (int start = 0; start < 24; ++start) {
    Levels levels;
    for (int run = 0; run < 100; ++run)
      levels.emplace_back(100 + (4 * std::sin((start + run) / 3.8)), 1);
    EXPECT_TRUE(open_in(draw(levels)).empty()) << start;
  }
}

TEST_F(StepRules, WhatIsTakenBackDoesNotCountAndALaterStepHasItsOwnSize) {
  const std::vector<Step> steps = open_in(draw({{100, 30}, {130, 10}, {106, 20}, {140, 10}}));
  ASSERT_EQ(steps.size(), 2);
  EXPECT_NEAR(steps[0].initial, 130, 1.5);
  EXPECT_NEAR(steps[0].after, 106, 1.5);
  EXPECT_NEAR(steps[1].before, 106, 1.5);
  EXPECT_LE(count_open({{100, 30}, {130, 10}, {101, 20}}), 3);
}

TEST_F(StepRules, AHandoverIsClearOnlyPastTheNoise) {
  const auto count_clear = [&](const Levels& levels) {
    int clear = 0;
    for (int trial = 0; trial < 300; ++trial)
      clear += step_across(draw({{100, 30}}), draw(levels), {}, {.floor = 0.01}).is_clear ? 1 : 0;
    return clear;
  };
  EXPECT_LE(count_clear({{100, 2}}) + count_clear({{100, 5}}) + count_clear({{100, 30}}), 1);
  EXPECT_LE(count_clear({{100, 1}, {150, 1}}), 3);
  EXPECT_GE(count_clear({{110, 2}}), 297);
  EXPECT_GE(count_clear({{104, 20}}), 297);
}

/// Each letter is a run's commit, and a capital is the same commit on another machine.
std::string by_commits(std::string_view letters, char machine) {
  std::vector<RunSummary> runs(letters.size());
  std::vector<RunSummary*> all;
  std::vector<const RunSummary*> own;
  for (std::size_t i = 0; RunSummary& run : runs) {
    const std::string letter(1, letters[i++]);
    run.info.commit = letter == "?" ? std::string(kUnknownWord) : lower_case(letter);
    run.info.machine.name = letter == lower_case(letter) ? "a" : "A";
    all.push_back(&run);
    if (run.info.machine.name[0] == machine) own.push_back(&run);
  }
  rank_runs(all);
  std::string order;
  for (const std::size_t i : sorted_by(places_of(own))) order += letters[own[i]->rank];
  return order;
}

TEST(CommitOrder, PutsARunAtItsCommitsPlace) {
  EXPECT_EQ(by_commits("abcbad", 'a'), "aabbcd");
  EXPECT_EQ(by_commits("a?a?b", 'a'), "a?a?b");
  // A machine that comes to a release later than another has left nothing behind.
  EXPECT_EQ(by_commits("bAbAB", 'A'), "AAB");
}

}  // namespace
}  // namespace torchgauge
