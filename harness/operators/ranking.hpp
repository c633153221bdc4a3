#pragma once

#include <span>

#include "harness/results/result.hpp"

// From tables of operators to an explanation. The intervals of a comparison hold for all of its
// rows at once, so that equal sides seldom have a cause.

namespace torchgauge {

/// The profiles of one launch, a table for each round.
using LaunchTables = std::vector<OperatorTable>;

/// Where one side's time goes.
Explanation explain_time(std::span<const LaunchTables> launches, double latency_ms);

struct MeasuredChange {
  double base_ms = 0;
  double head_ms = 0;
  bool is_real = true;  ///< If not, nothing is its cause.
  double confidence = kConfidence;
};

/// From profiles that were taken in the same launches and rounds.
Explanation explain_paired(std::span<const LaunchTables> base, std::span<const LaunchTables> head,
                           const MeasuredChange& change);

/// From the tables of separate runs. The noise comes from the runs of each side, and from `others`
/// that are alike. With too few of them there is no interval, and no cause.
Explanation explain_runs(std::span<const OperatorTable> base, std::span<const OperatorTable> head,
                         std::span<const OperatorTable> others);

/// Adds the graph breaks and the fallbacks that the head has and the base has not.
void add_compiler_changes(const Result& base, const Result& head, Explanation& explanation);

}  // namespace torchgauge
