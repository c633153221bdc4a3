#pragma once

#include <ATen/core/Tensor.h>
#include <ATen/record_function.h>

#include <optional>

#include "models/weights.hpp"

// Each layer computes in its input's dtype. The float64 reference relies on that: it is the same
// code over the same weights, which are widened a piece at a time.

namespace torchgauge::models {

/// Bounds each float64 temporary to 128 MiB.
inline constexpr std::int64_t kPieceElements = 1 << 24;

/// While one lives, a `Linear` that widens its weights keeps only so many significant bits of its
/// input and its output. With 0 it keeps all.
class RoundingGuard {
 public:
  explicit RoundingGuard(int bits);
  RoundingGuard(const RoundingGuard&) = delete;
  RoundingGuard& operator=(const RoundingGuard&) = delete;
  ~RoundingGuard();
};

struct Linear {
  at::Tensor weight;  ///< [outputs, inputs]
  at::Tensor bias;    ///< May be undefined.
  std::string label;

  static Linear load(const Weights& weights, std::int64_t inputs, std::int64_t outputs,
                     bool with_bias);

  at::Tensor operator()(const at::Tensor& x) const;
  /// The layer that computes only `count` outputs, from `first` on.
  [[nodiscard]] Linear outputs(std::int64_t first, std::int64_t count) const;
};

/// Bends x so that it stays within ±cap, if there is one.
at::Tensor soft_capped(const at::Tensor& x, std::optional<double> cap);

/// From hidden states to logits.
struct Head {
  Linear projection;
  std::optional<double> softcap;

  /// The embedding's own matrix if they are tied, which a checkpoint may then hold twice.
  static Head load(const Weights& own, const Weights& embedding, const at::Tensor& embedding_matrix,
                   at::IntArrayRef shape, bool tied);

  at::Tensor operator()(const at::Tensor& x) const { return soft_capped(projection(x), softcap); }
  [[nodiscard]] Head outputs(std::int64_t first, std::int64_t count) const {
    return {.projection = projection.outputs(first, count), .softcap = softcap};
  }
};

/// Architectures differ in when they round, and in what their gain is stored as.
enum class Gain : std::uint8_t { kAfterRounding, kBeforeRounding, kStoredLessOne };

struct RmsNorm {
  at::Tensor weight;
  double eps = 0;
  Gain gain = Gain::kAfterRounding;
  std::string label;

  static RmsNorm load(const Weights& weights, std::int64_t size, double eps, Gain gain);

  at::Tensor operator()(const at::Tensor& x) const;
};

struct LayerNorm {
  at::Tensor weight;
  at::Tensor bias;
  double eps = 0;
  std::string label;

  static LayerNorm load(const Weights& weights, std::int64_t size, double eps);

  at::Tensor operator()(const at::Tensor& x) const;
};

}  // namespace torchgauge::models
