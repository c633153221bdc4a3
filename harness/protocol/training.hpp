#pragma once

#include "harness/results/accuracy.hpp"

// A training step, and how far its tensors are from float64's.

namespace torchgauge::protocol {

enum class Optimizer : std::uint8_t { kAdam, kSgd, kNone };
constexpr std::array<std::string_view, 3> names_of(Optimizer) { return {"adam", "sgd", "none"}; }

struct Training {
  Optimizer optimizer = Optimizer::kAdam;
  bool activation_checkpointing = false;
  bool operator==(const Training&) const = default;
  JSON_FIELDS(optimizer, activation_checkpointing)
};

/// One computation's difference from the float64 tensor.
struct Deviation {
  double error = 0;  ///< Its root mean square.
  double along =
      0;  ///< The part of it that lies along that tensor, which is negative for a loss of size.
  JSON_FIELDS(error, along)
};

/// A deviation is absent where its tensor is not finite.
struct TensorScore {
  TensorKind kind = TensorKind::kOutput;
  std::string name;
  std::int64_t elements = 0;
  std::optional<double> size;  ///< The root mean square in float64.
  bool missing = false;        ///< The backend has no such tensor, or has it in another shape.
  std::optional<Deviation> own;
  std::optional<Deviation> reference;  ///< Uncompiled, in the case's dtype.
  std::optional<Deviation> anchor;     ///< In float64, but with the products rounded.
  JSON_OPTIONAL_FIELDS(kind, name, elements, size, missing, own, reference, anchor)
};

}  // namespace torchgauge::protocol
