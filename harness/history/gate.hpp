#pragma once

#include "harness/history/changes.hpp"
#include "harness/store/timeline.hpp"

namespace torchgauge {

/// What `regressions` looks at.
struct Scope {
  std::string branch;
  std::size_t runs = 0;               ///< On that branch.
  std::vector<std::string> misdated;  ///< The ids of its other runs.
  const RunSummary* run = nullptr;    ///< If one was named.
  std::vector<const Track*> tracks;
  /// The series that the run's took over from, whose open regressions are theirs now.
  std::vector<const Track*> predecessors;
};

/// The series of the run that is named, or else of the branch. With neither it is the
/// trunk's. A branch with no run is NotFound, since a gate on it would always pass.
Scope scope_of(Store& store, const Timeline& timeline, const std::string& run,
               const std::string& branch);

/// The watcher must have caught up with the scope's tracks and predecessors.
Gate gate_of(const Scope& scope, const Watcher& watcher);

}  // namespace torchgauge
