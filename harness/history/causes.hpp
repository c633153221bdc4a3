#pragma once

#include <functional>

#include "harness/history/changes.hpp"
#include "harness/report/report.hpp"
#include "harness/store/timeline.hpp"

// What `explain` finds in the stored tables of operators.

namespace torchgauge {

inline constexpr std::size_t kExplainedCases = 5;

struct ExplainedCase {
  const Track* track = nullptr;
  Explanation explanation;
};

struct Explanations {
  RunMark base;
  RunMark head;
  std::vector<ExplainedCase> cases;  ///< Wrong results, and then the largest change first.
  std::size_t total = 0;             ///< With those past the limit.
};

/// Over the wanted cases that have tables in both runs, or a wrong result that was explained.
Explanations explain_named(Store& store, const Timeline& timeline, const std::string& base_name,
                           const std::string& head_name,
                           const std::function<bool(const Track&)>& is_wanted, std::size_t limit);

/// From the runs to each side of it. It has no case if it is no change of a time, or if a side has
/// no table.
Explanations explain_change(Store& store, const Watcher& watcher, const Change& change);

Json explanations_document(const Explanations& explanations);
Report report_of(const Explanations& explanations);

/// Adds `causes` to the first unsettled `changes` of a `changes_document`, and to any `report` that
/// it has.
void add_causes(Store& store, const Watcher& watcher, std::span<const Change* const> changes,
                Json& document);

}  // namespace torchgauge
