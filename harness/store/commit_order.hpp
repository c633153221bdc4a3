#pragma once

#include <span>
#include <vector>

#include "harness/store/track.hpp"

// Measuring an old commit again says nothing of the branch's tip. A store knows no git history, so
// commits are in the order in which they were first measured.
namespace torchgauge {

/// Fills in `rank`, `commit_rank` and `revisits` of runs that are oldest first.
void rank_runs(std::span<RunSummary* const> runs);

/// For ranked runs of one branch, oldest first: the rank that each belongs at. That is its own,
/// unless these runs had left its commit behind.
std::vector<std::size_t> places_of(std::span<const RunSummary* const> runs);

/// The indices of `places`, sorted by them.
std::vector<std::size_t> sorted_by(std::span<const std::size_t> places);

}  // namespace torchgauge
