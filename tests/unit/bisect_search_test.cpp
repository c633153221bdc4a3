#include <gmock/gmock.h>

#include <cmath>
#include <map>
#include <random>
#include <set>

#include "harness/bisect/search.hpp"
#include "harness/stats/student.hpp"

namespace torchgauge {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// 64 commits after a good one, measured two launches at a time until a question is answered.
struct SimulatedRange {
  std::map<std::size_t, double> steps;
  std::set<std::size_t> broken;
  double noise = 0.02;  ///< Of one launch.
  unsigned seed = 0;
  std::optional<std::size_t> misleading;  ///< Its first measurement has the wrong level.

  std::vector<Question> asked;
  std::vector<std::pair<std::size_t, std::size_t>> found;  ///< Each culprit's base, and itself.
  int launches = 0;

  std::optional<Level> measure(const Question& question, std::mt19937& engine) {
    asked.push_back(question);
    if (broken.contains(question.head)) return std::nullopt;
    double truth = 0;
    for (const auto& [commit, size] : steps)
      truth += commit > question.base && commit <= question.head ? size : 0;
    if (misleading == question.head) {
      misleading.reset();
      truth = 0.05 - truth;
    }
    std::normal_distribution<double> draw(truth, noise);
    double sum = 0;
    double squares = 0;
    const int least = question.purpose == Purpose::kMiddle ? 2 : 4;
    for (int count = 1;; ++count) {
      const double value = draw(engine);
      sum += value;
      squares += value * value;
      ++launches;
      if (count % 2 == 1 || count < least) continue;
      const double variance = (squares - (sum * sum / count)) / (count - 1);
      const Level level{.value = sum / count,
                        .reach = t_reach(0.95, count - 1) * std::sqrt(variance / count),
                        .launches = count};
      if (question.is_answered(level) || count >= 40) return level;
    }
  }

  std::set<std::size_t> search() {
    std::mt19937 engine(seed);
    std::set<std::size_t> culprits;
    search_revisions({.revisions = 65,
                      .least = 0.02,
                      .measure = [&](const Question& one) { return measure(one, engine); },
                      .on_step =
                          [&](const Question& one, StepVerdict verdict) {
                            if (one.purpose != Purpose::kCulprit ||
                                verdict != StepVerdict::kDiffers)
                              return;
                            culprits.insert(one.head);
                            found.emplace_back(one.base, one.head);
                          }});
    return culprits;
  }
};

TEST(BisectSearch, FindsAFivePercentStepInTenMeasurements) {
  int hits = 0;
  for (unsigned seed = 0; seed < 256; ++seed) {
    const std::size_t culprit = 1 + (seed % 64);
    SimulatedRange range{.steps = {{culprit, seed % 3 == 0 ? -0.05 : 0.05}}, .seed = seed};
    hits += range.search() == std::set{culprit} && range.asked.size() <= 10 ? 1 : 0;
  }
  EXPECT_GE(hits, 246);
}

TEST(BisectSearch, SamplesMoreOnANoisierMachine) {
  SimulatedRange quiet{.steps = {{20, 0.05}}, .noise = 0.001};
  SimulatedRange noisy{.steps = {{20, 0.05}}, .noise = 0.04};
  EXPECT_EQ(quiet.search(), noisy.search());
  EXPECT_EQ(quiet.launches, 4 + (6 * 2) + 4);
  EXPECT_GT(noisy.launches, 3 * quiet.launches);
}

TEST(BisectSearch, EqualEndsTakeOneMeasurement) {
  SimulatedRange range;
  EXPECT_THAT(range.search(), IsEmpty());
  EXPECT_EQ(range.asked.size(), 1);
}

TEST(BisectSearch, FindsSeveralStepsOfAnySizes) {
  using Steps = std::map<std::size_t, double>;
  for (const Steps& steps :
       {Steps{{9, 0.1}, {50, 0.1}}, Steps{{3, 0.05}, {40, 0.3}},
        Steps{{30, 0.3}, {31, 0.06}, {64, 0.08}}, Steps{{9, -0.1}, {50, 0.3}}}) {
    std::set<std::size_t> wanted;
    for (const auto& [commit, size] : steps) wanted.insert(commit);
    EXPECT_EQ((SimulatedRange{.steps = steps, .noise = 0.005}.search()), wanted);
  }
}

TEST(BisectSearch, RecoversFromAWrongTurn) {
  for (const std::size_t culprit : {10, 50}) {
    SimulatedRange range{.steps = {{culprit, 0.05}}, .noise = 0.002, .misleading = 32};
    EXPECT_THAT(range.search(), ElementsAre(culprit));
  }
}

TEST(BisectSearch, GoesRoundBrokenCommitsAndKeepsThoseBesideTheCulpritInDoubt) {
  SimulatedRange apart{.steps = {{50, 0.1}}, .broken = {30, 31, 32, 33, 34}, .noise = 0.002};
  apart.search();
  EXPECT_THAT(apart.found, ElementsAre(std::pair(49, 50)));
  SimulatedRange beside{.steps = {{32, 0.1}}, .broken = {31, 32, 33}, .noise = 0.002};
  beside.search();
  EXPECT_THAT(beside.found, ElementsAre(std::pair(30, 34)));
}

TEST(BisectSearch, ASlowDriftHasNoCulprit) {
  SimulatedRange range{.noise = 0.002};
  for (std::size_t commit = 1; commit <= 64; ++commit) range.steps[commit] = 0.001;
  EXPECT_THAT(range.search(), IsEmpty());
}

}  // namespace
}  // namespace torchgauge
