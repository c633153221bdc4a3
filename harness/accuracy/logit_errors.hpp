#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "harness/results/result.hpp"

// How far logits are from float64's, and how far they may be. docs/accuracy.md has the reasons.

namespace torchgauge {

/// Sets of logits for the same run of positions, each [positions, vocabulary].
struct LogitPiece {
  std::span<const float> backend;
  std::span<const float> reference;  ///< Computed in the case's dtype.
  std::span<const double> golden;    ///< Computed in float64.
  /// In float64 too, but with each linear layer's input and output rounded. No kernel of the case's
  /// dtype has a part in it.
  std::span<const float> anchor;
  /// For experts that were not followed: the reference, with each near-tie decided the other way.
  std::span<const float> rerouted;
  std::span<const std::int64_t> tokens;  ///< In place of `backend`, of a run that kept no logits.
};

/// Each position's error from the golden logits.
struct PositionErrors {
  std::vector<double> whole;    ///< The RMSE.
  std::vector<double> shifts;   ///< The size of the shift that all its logits share.
  std::vector<double> spreads;  ///< The RMSE about that shift.

  void add(std::span<const float> logits, std::span<const double> golden, std::size_t vocabulary);
};

/// All that a verdict needs of the logits [rows, steps, vocabulary], which may be too many to hold.
struct LogitSummary {
  std::size_t steps = 0;
  std::size_t vocabulary = 0;
  Dtype dtype = Dtype::kFloat32;
  bool tf32 = false;
  double tolerance = kDefaultTolerance;
  bool int8_inputs = false;  ///< Of the linear layers, in the anchor too.

  PositionErrors backend, reference, anchor, rerouted;
  std::vector<double> best;    ///< The largest golden logit at each position.
  std::vector<double> chosen;  ///< The golden logit of the token that the backend chose there.
  double golden_squares = 0;
  bool is_close = true;  ///< The backend to the reference, element by element.

  /// The pieces come in order.
  void add(const LogitPiece& piece);

  /// Whether products round their inputs to fewer bits than float32 has.
  [[nodiscard]] bool is_narrow() const { return dtype != Dtype::kFloat32 || tf32 || int8_inputs; }
  /// The error that any backend is allowed.
  [[nodiscard]] double slack() const { return tolerance / 10; }
};

/// The significant bits that the anchor keeps. For float32 they are TF32's: its own errors come
/// from sums and from RoPE's angles, which rounding to its 24 bits does not model.
constexpr int anchor_bits(Dtype dtype) { return dtype == Dtype::kBfloat16 ? 8 : 11; }

/// The gap between neighbouring values near 1.
double epsilon_of(Dtype dtype);

/// How many times the reference's error a backend may have. The largest of a few errors is noisy,
/// so it widens from 2 for short runs.
double error_factor(std::size_t positions);

struct ErrorSizes {
  double max = 0;
  double median = 0;

  /// Of those that are finite.
  static std::optional<ErrorSizes> of(std::vector<double> errors);
};

/// The most that the reference's own error counts for.
ErrorSizes ceiling_over(ErrorSizes anchor, const LogitSummary& logits);

/// The errors that a correct run can be expected to have: the reference's, as far as the anchor
/// bears them out.
ErrorSizes expected_errors(const std::vector<double>& reference, const std::vector<double>& anchor,
                           const LogitSummary& logits);

}  // namespace torchgauge
