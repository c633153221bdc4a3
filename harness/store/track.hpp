#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/results/run.hpp"
#include "harness/results/series_names.hpp"

// A series over the runs of one branch.
namespace torchgauge {

/// A result's latency times its speedup. It counts where the baseline has no result of its own,
/// since a baseline that slows would otherwise show only as a better speedup.
inline constexpr Metric kBaselineLatency{"baseline_latency_ms", "Baseline's latency", "ms",
                                         Better::kLower, 0.01};
inline constexpr std::size_t kBaselineColumn = kMetrics.size();

/// What a history has a column for: kMetrics, and then what is worked out from them.
inline constexpr auto kHistoryMetrics = [] {
  std::array<Metric, kMetrics.size() + 1> all{};
  std::ranges::copy(kMetrics, all.begin());
  all[kBaselineColumn] = kBaselineLatency;
  return all;
}();

constexpr std::optional<std::size_t> find_column(std::string_view metric) {
  return metric == kBaselineLatency.name ? kBaselineColumn : find_metric(metric);
}

struct RunSummary {
  std::int64_t key = 0;  ///< In its store.
  RunInfo info;
  Tally tally;
  std::set<std::string, std::less<>> devices;  ///< Each by its name, or else its kind.
  bool misdated = false;                       ///< Its date is impossible, so it is in no history.
  std::size_t rank = 0;                        ///< How many runs came before it.
  std::size_t commit_rank = 0;  ///< That of the first run at its commit, branch and machine.
  bool revisits = false;        ///< Its branch has had its commit before, and a newer one since.
};

/// Runs with no date come first, and runs that began together are in the order they were stored.
bool precedes(const RunSummary* one, const RunSummary* other);

struct Outcome {
  const RunSummary* run = nullptr;
  std::optional<Status> status;  ///< Absent while the case is missing.
  std::optional<Verdict> verdict;
  bool disturbed = false;

  [[nodiscard]] Tally tally() const;
  /// Whether its metrics are part of a history.
  [[nodiscard]] bool counts() const { return status == Status::kPass && !disturbed; }
};

/// The note that a change was intended.
struct Acceptance {
  std::string metric;
  std::string run;
  double ratio = 0;
  std::string reason;
  std::string accepted_at;
};

/// A metric's values in the runs that count and have it, in the order of their commits.
struct Points {
  std::vector<const RunSummary*> runs;
  std::vector<double> values;
  std::vector<std::size_t> places;  ///< Among all of the series' runs, in that order.
};

/// One series on one machine and one branch.
struct Track {
  std::int64_t key = 0;  ///< The series', in its store.
  std::string id;        ///< The same in every store and on every branch.
  std::string machine;
  std::string branch;
  Series series;
  std::vector<Outcome> outcomes;  ///< Oldest first.
  /// The indices of the outcomes in the order of their commits. Empty where that is the same.
  std::vector<std::size_t> order;
  /// For each of kHistoryMetrics that is watched, a value for each outcome, which is 0 where none
  /// counts. It is empty where the series has never had one.
  std::array<std::vector<double>, kHistoryMetrics.size()> values;
  std::vector<Acceptance> acceptances;
  /// The branch's tracks of this case on any machine and hardware, with this one.
  const std::vector<const Track*>* alike = nullptr;
  const SeriesNames* names = nullptr;  ///< Of all the store's series.
  std::int64_t revision = 0;           ///< Grows whenever any of this changes.

  [[nodiscard]] std::string name() const { return (*names)(series); }

  /// The index of the outcome at this place in the order of commits.
  [[nodiscard]] std::size_t at(std::size_t place) const {
    return order.empty() ? place : order[place];
  }
  [[nodiscard]] std::optional<std::size_t> find(const RunSummary& run) const;
  [[nodiscard]] std::optional<double> value(std::size_t column, std::size_t outcome) const;
  [[nodiscard]] bool has_values(std::size_t outcome) const;
  [[nodiscard]] Points points(std::size_t column) const;
};

struct RunMark {
  std::string id;
  std::string started_at;
  std::string commit;
  JSON_FIELDS(id, started_at, commit)

  static RunMark of(const RunInfo& run) { return {run.id, run.started_at, run.commit}; }
};

}  // namespace torchgauge
