#pragma once

#include <ATen/core/Tensor.h>

#include "models/weights.hpp"

// Each layer computes in its input's dtype. The float64 reference relies on that: it is the same
// code over the same weights, which are widened a piece at a time.

namespace torchgauge::models {

struct Linear {
  at::Tensor weight;
  at::Tensor bias;  ///< May be undefined.

  static Linear load(const Weights& weights, std::int64_t inputs, std::int64_t outputs,
                     bool with_bias);

  at::Tensor operator()(const at::Tensor& x) const;
  /// The layer that computes only `count` outputs, from `first` on.
  [[nodiscard]] Linear outputs(std::int64_t first, std::int64_t count) const;
};

struct RmsNorm {
  at::Tensor weight;
  double eps = 0;

  at::Tensor operator()(const at::Tensor& x) const;
};

/// One layer's keys and values, each [batch, kv_heads, capacity, head_dim].
struct LayerCache {
  at::Tensor keys;
  at::Tensor values;
};

/// Causal attention over [batch, heads, tokens, head_dim], with fewer key and value heads than
/// query heads if need be. With a cache, the tokens are written to it at `start`, and see all
/// before them.
at::Tensor causal_attention(const at::Tensor& queries, at::Tensor keys, at::Tensor values,
                            const LayerCache* cache, std::int64_t start);

}  // namespace torchgauge::models
