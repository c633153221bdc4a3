#pragma once

#include <ATen/core/Tensor.h>

#include "models/config.hpp"
#include "models/context.hpp"

namespace torchgauge::models {

/// The rotations of a stretch of positions, each [tokens, head_dim].
struct Rotation {
  at::Tensor cos;
  at::Tensor signed_sin;  ///< Negated in its first half.

  /// x is [batch, heads, tokens, head_dim].
  [[nodiscard]] at::Tensor apply(const at::Tensor& x) const;
};

/// Rotary position embedding.
class Rope {
 public:
  static constexpr std::string_view kTwoSpellings =
      "and \"rope_parameters\" are two spellings of one setting; keep one";

  Rope() = default;
  /// `theta` serves unless the parameters have their own.
  Rope(Config parameters, double theta, std::int64_t head_dim, at::Device device);

  /// Reads `rope_theta` and `rope_scaling` (transformers 4) or `rope_parameters` (transformers 5).
  static Rope read(Config& config, std::int64_t head_dim, at::Device device,
                   double default_theta = 10'000, const Json& default_parameters = {});

  [[nodiscard]] Rotation rotation(const Position& position, std::int64_t tokens,
                                  at::ScalarType type) const;

 private:
  at::Tensor inv_freq_;
  double amplitude_ = 1;
};

}  // namespace torchgauge::models
