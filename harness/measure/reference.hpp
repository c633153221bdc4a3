#pragma once

#include "harness/io/safetensors.hpp"
#include "harness/measure/launch.hpp"

namespace torchgauge {

/// The reference's worker, which scores the captures of one workload's backends. A failure of its
/// own is thrown with the status that says so.
class Reference {
 public:
  Reference(Workers& workers, Command command, fs::path scores)
      : workers_(workers), command_(std::move(command)), scores_(std::move(scores)) {}

  /// Its logits for the prompts and these `generated` tokens, by way of these `experts`.
  Safetensors score(const LaunchPlan& plan, const std::vector<std::int64_t>& generated,
                    const std::optional<fs::path>& experts, TimeLimit& limit);
  std::vector<protocol::TensorScore> score_tensors(const LaunchPlan& plan, TimeLimit& limit);
  /// What it counted in the last scoring.
  [[nodiscard]] std::optional<protocol::CountedWork> work() const { return work_; }

 private:
  Workers& workers_;
  Command command_;
  fs::path scores_;
  /// Backends that chose the same tokens and experts share one scoring.
  std::optional<std::pair<std::vector<std::int64_t>, std::string>> scored_;
  /// It keeps the float64 gradients for the next backend, since they are as large as the model.
  std::unique_ptr<Worker> with_tensors_;
  std::optional<protocol::CountedWork> work_;
};

}  // namespace torchgauge
