#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/run.hpp"
#include "harness/results/series_names.hpp"

// What `compare` finds between two runs.
namespace torchgauge {

enum class Direction : std::uint8_t { kRegression, kImprovement, kNeither };
constexpr std::array<std::string_view, 3> names_of(Direction) {
  return {"regression", "improvement", "neither"};
}

struct StatusChange {
  Series series;
  std::string machine;
  /// A status, "disturbed", "missing", or "absent" where the run does not have the case.
  std::string base;
  std::string head;
  Direction direction = Direction::kNeither;
  std::optional<std::string> message;
};

/// What is suspected would be a change by itself, but among so many figures may be chance.
enum class Finding : std::uint8_t { kRegression, kImprovement, kSuspected, kNoise, kUnjudged };
constexpr std::array<std::string_view, 5> names_of(Finding) {
  return {"regression", "improvement", "suspected", "noise", "unjudged"};
}

/// The head's side of a case, which its metrics share.
struct PlacedSeries {
  Series series;
  std::string machine;
  std::vector<std::string> caveats;
};

struct MetricChange {
  std::shared_ptr<const PlacedSeries> place;
  Metric metric;
  Estimate base;
  Estimate head;
  std::optional<double> noise_percent;  ///< One deviation from run to run, if there is a history.
  Finding finding = Finding::kUnjudged;

  [[nodiscard]] double ratio() const { return head.value / base.value; }
};

/// A metric's geometric means over the cases that passed, and have it, in both runs.
struct Aggregate {
  Metric metric;
  int cases = 0;
  double base = 0;
  double head = 0;
};

/// Over the cases that ended in both runs, and that neither skipped.
struct PassRate {
  int cases = 0;
  int base_passed = 0;
  int head_passed = 0;
  JSON_FIELDS(cases, base_passed, head_passed)
};

struct EnvironmentChange {
  std::string name;
  std::string base;
  std::string head;

  bool operator==(const EnvironmentChange&) const = default;
  JSON_FIELDS(name, base, head)
};

struct Differences {
  RunInfo base;
  RunInfo head;
  PassRate pass_rate;
  std::vector<Aggregate> aggregates;
  std::vector<StatusChange> statuses;  ///< The worsenings first.
  std::vector<MetricChange> metrics;   ///< The largest first.
  std::vector<EnvironmentChange> environment;
  std::size_t series = 0;               ///< In either run.
  std::size_t judged = 0;               ///< Of those.
  std::optional<std::string> obstacle;  ///< Why the comparison proves too little to pass.
  std::vector<std::string> newer_runs;  ///< Unfinished ones, which a branch's name passed over.
  std::shared_ptr<const SeriesNames> names;

  /// The verdict of `compare --strict`.
  [[nodiscard]] bool passes() const { return !obstacle && count(Direction::kRegression) == 0; }

  /// The statuses and metrics that went this way.
  [[nodiscard]] std::size_t count(Direction direction) const {
    const Finding finding =
        direction == Direction::kRegression ? Finding::kRegression : Finding::kImprovement;
    return std::ranges::count(statuses, direction, &StatusChange::direction) +
           std::ranges::count(metrics, finding, &MetricChange::finding);
  }
};

}  // namespace torchgauge
