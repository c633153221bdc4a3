#pragma once

#include "harness/accuracy/logits.hpp"
#include "harness/measure/reference.hpp"

namespace torchgauge {

struct AccuracyFindings {
  Judgement judgement;
  std::vector<std::int64_t> tokens;  ///< That the captured run generated, row after row.
  std::vector<std::string> warnings;
  std::optional<protocol::CountedWork> work;
};

/// Compares a backend's captured outputs with the reference's, and covers every other choice of
/// tokens that its runs made.
AccuracyFindings check_accuracy(const LaunchPlan& plan, const WorkerReports& reports,
                                Reference& reference, TimeLimit& limit);

}  // namespace torchgauge
