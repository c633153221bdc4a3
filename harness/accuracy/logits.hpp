#pragma once

#include <optional>
#include <string>

#include "harness/accuracy/logit_errors.hpp"

namespace torchgauge {

struct Judgement {
  Status status = Status::kPass;
  std::optional<std::string> message;
  std::optional<std::string> warning;
  std::optional<Accuracy> accuracy;
  std::optional<TensorAccuracy> tensor_accuracy;
};

/// Passes a backend that is about as close to float64 as the reference is, at its worst position
/// and at its typical one. docs/accuracy.md gives the rule and the reasons.
Judgement judge_logits(const LogitSummary& logits);

}  // namespace torchgauge
