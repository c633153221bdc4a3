#pragma once

#include <span>

#include "harness/accuracy/logits.hpp"
#include "harness/protocol/training.hpp"

namespace torchgauge {

/// Passes a backend if each of its tensors is about as close to float64 as the reference's is. A
/// failure names the first of the `scores` that is not. docs/training.md gives the rule.
Judgement judge_tensors(std::span<const protocol::TensorScore> scores, Dtype compute_dtype,
                        double tolerance);

}  // namespace torchgauge
