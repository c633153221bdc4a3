#pragma once

#include "harness/bisect/workbench.hpp"

namespace torchgauge {

struct BisectStep {
  Purpose purpose = Purpose::kEnds;
  Revision base;
  Revision head;
  std::vector<Revision> between;  ///< Of a culprit and its base: the revisions that were skipped.
  StepVerdict verdict = StepVerdict::kSkipped;
  std::optional<Level> level;
  std::optional<std::string> message;
  int launches = 0;
  std::optional<Result> result;  ///< The first comparison, which for a culprit is explained.

  [[nodiscard]] bool names_a_culprit() const {
    return purpose == Purpose::kCulprit && verdict == StepVerdict::kDiffers;
  }
};

struct Bisection {
  std::optional<Metric> metric;  ///< Absent for the status.
  std::size_t revisions = 0;
  std::vector<BisectStep> steps;
};

/// Each answer is kept in the cache until the search ends, so the same plan resumes after a kill.
/// Throws an EnvironmentError if an end of the range cannot be measured.
Bisection bisect(const BisectPlan& plan, Progress& progress,
                 const std::function<void(const Bisection&)>& on_step);

}  // namespace torchgauge
