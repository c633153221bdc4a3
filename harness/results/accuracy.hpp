#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/fields.hpp"
#include "harness/base/names.hpp"

// What a result records of its accuracy check. docs/accuracy.md has the rules.

namespace torchgauge {

/// As in PyTorch's harness. A tenth of it is the error that any backend is allowed.
inline constexpr double kDefaultTolerance = 1e-3;

/// The first, and then the two looser ones that docs/accuracy.md gives.
enum class AccuracyRule : std::uint8_t { kStrict, kShiftApart, kRerouting };
constexpr std::array<std::string_view, 3> names_of(AccuracyRule) {
  return {"strict", "shift_apart", "rerouting"};
}

/// Errors are each position's RMSE from the float64 logits, over the positions that are finite.
struct Accuracy {
  std::string reference;
  bool self_check = false;
  std::optional<AccuracyRule> passed_by;
  bool follows_experts = false;  ///< The reference took the experts that the backend chose.
  std::int64_t positions = 0;
  double factor = 0;
  std::optional<double> max_error;
  std::optional<double> median_error;
  double reference_max_error = 0;
  double reference_median_error = 0;
  /// What rounding alone does to this model.
  std::optional<double> anchor_max_error;
  std::optional<double> anchor_median_error;
  std::optional<double> max_limit;  ///< By the strict rule.
  std::optional<double> median_limit;
  /// Where the backend's experts are not known: the reference's errors, with the larger of two
  /// routings' at each position.
  std::optional<double> rerouted_max_error;
  std::optional<double> rerouted_median_error;
  std::int64_t worst_row = 0;
  std::int64_t worst_step = 0;
  double top1_agreement = 0;
  std::int64_t non_finite = 0;     ///< Positions with a NaN or an infinity.
  bool whole_tensor_pass = false;  ///< What PyTorch's harness would say.
  JSON_OPTIONAL_FIELDS(reference, self_check, passed_by, follows_experts, positions, factor,
                       max_error, median_error, reference_max_error, reference_median_error,
                       anchor_max_error, anchor_median_error, max_limit, median_limit,
                       rerouted_max_error, rerouted_median_error, worst_row, worst_step,
                       top1_agreement, non_finite, whole_tensor_pass)
};

/// What a tensor is to the run that gave it. An update is what the optimizer added to a parameter.
enum class TensorKind : std::uint8_t { kOutput, kLoss, kGradient, kUpdate, kBuffer };
constexpr std::array<std::string_view, 5> names_of(TensorKind) {
  return {"output", "loss", "gradient", "update", "buffer"};
}

/// The tensors of one kind, and the one among them that came nearest to its limit. Its errors are
/// shares of its size in float64.
struct TensorGroup {
  TensorKind kind = TensorKind::kOutput;
  std::int64_t tensors = 0;
  std::int64_t failed = 0;
  std::string worst;
  std::optional<double> error;  ///< Absent if the tensor is missing or not finite.
  std::optional<double> reference_error;
  std::optional<double> limit;
  std::optional<double> share_of_limit;  ///< By the stricter of the two tests.
  JSON_OPTIONAL_FIELDS(kind, tensors, failed, worst, error, reference_error, limit, share_of_limit)
};

/// In place of an Accuracy, for a training step or a user's own module.
struct TensorAccuracy {
  std::string reference;
  bool self_check = false;
  std::vector<TensorGroup> groups;
  JSON_OPTIONAL_FIELDS(reference, self_check, groups)
};

}  // namespace torchgauge
