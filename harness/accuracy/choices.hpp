#pragma once

#include <string>

#include "harness/accuracy/logit_errors.hpp"

// A run chooses tokens and experts. Rounding may decide a near-tie, and nothing else.

namespace torchgauge {

/// For a run whose logits were not kept: describes the first of its tokens [rows, steps] that
/// logits within the limit could not have made the most likely.
std::optional<std::string> find_unlikely_token(std::span<const std::int64_t> tokens,
                                               const LogitSummary& logits);

/// From passes that all took the backend's experts, each [rows, positions, picks]: how far a
/// router's worst pick scored above the best that was left, as a share of a typical score.
struct RouterMargins {
  std::vector<float> reference;
  std::vector<float> golden;
  std::vector<float> anchor;
  std::size_t positions = 0;
  std::size_t picks = 0;
};

/// Describes the first of the backend's picks that was no near-tie in float64.
std::optional<std::string> find_unlikely_expert(const RouterMargins& margins,
                                                const LogitSummary& logits);

}  // namespace torchgauge
