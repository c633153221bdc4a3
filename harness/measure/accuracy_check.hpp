#pragma once

#include "harness/accuracy/logits.hpp"
#include "harness/io/safetensors.hpp"
#include "harness/measure/launch.hpp"

namespace torchgauge {

/// The reference's worker, which scores the tokens of one workload's backends.
class Reference {
 public:
  Reference(Workers& workers, Command command, const fs::path& folder)
      : workers_(workers), command_(std::move(command)), scores_(folder / "scores.safetensors") {}

  /// Its logits for the prompts and these `generated` tokens, by way of these `experts`.
  Safetensors score(const LaunchPlan& plan, const std::vector<std::int64_t>& generated,
                    const std::optional<fs::path>& experts, TimeLimit& limit);

 private:
  Workers& workers_;
  Command command_;
  fs::path scores_;
  /// Backends that chose the same tokens and experts share one scoring.
  std::optional<std::pair<std::vector<std::int64_t>, std::string>> scored_;
};

struct AccuracyFindings {
  Judgement judgement;
  std::vector<std::int64_t> tokens;  ///< That the captured run generated, row after row.
  std::vector<std::string> warnings;
};

/// Compares a backend's captured outputs with the reference's, and covers every other choice of
/// tokens that its runs made.
AccuracyFindings check_accuracy(const LaunchPlan& plan, const WorkerReports& reports,
                                Reference& reference, TimeLimit& limit);

}  // namespace torchgauge
