#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "harness/results/result.hpp"

namespace torchgauge {

/// Three sets of logits for the same tokens, each [rows, steps, vocabulary].
struct LogitSets {
  std::span<const float> backend;
  std::span<const float> reference;  ///< Computed in the case's dtype.
  std::span<const double> golden;    ///< Computed in float64.
  /// For a model with experts: the reference again, with each near-tie decided the other way.
  std::span<const float> rerouted;
  std::size_t steps = 0;
  std::size_t vocabulary = 0;
  Dtype dtype = Dtype::kFloat32;
  double tolerance = kDefaultTolerance;
};

struct Judgement {
  Status status = Status::kPass;
  std::optional<std::string> message;
  std::optional<Accuracy> accuracy;
};

/// How many times the reference's error a backend may have. The largest of a few errors is noisy,
/// so it widens from 2 for short runs.
double error_factor(std::size_t positions);

/// Passes a backend that is about as close to float64 as the reference is, at its worst position
/// and at its typical one. docs/accuracy.md gives the rule and the reasons.
Judgement judge_logits(const LogitSets& logits);

/// For a run whose logits were not kept: describes the first of its tokens [rows, steps] that
/// logits within the limit could not have made the most likely. `logits.backend` is not read.
std::optional<std::string> find_unlikely_token(std::span<const std::int64_t> tokens,
                                               const LogitSets& logits);

}  // namespace torchgauge
