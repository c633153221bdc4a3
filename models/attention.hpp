#pragma once

#include <ATen/core/Tensor.h>

#include <optional>

#include "models/context.hpp"

// Queries, keys and values are [batch, heads, tokens, head_dim], with fewer key and value heads
// than query heads if need be. What attention returns is [batch, tokens, heads × head_dim].

namespace torchgauge::models {

/// From [batch, tokens, heads × head_dim].
at::Tensor split_heads(const at::Tensor& x, std::int64_t head_dim);

struct Attend {
  double scale = 1;
  /// A query sees this many positions, its own included.
  std::optional<std::int64_t> window;
  std::optional<double> softcap;
  /// [heads], or undefined: the score of a slot that takes its share and gives nothing.
  at::Tensor sinks;

  /// Every query sees every key.
  [[nodiscard]] at::Tensor all(const at::Tensor& queries, const LayerCache& memory) const;

  /// With a cache, the tokens are written to it at `position`, and see those before them too.
  [[nodiscard]] at::Tensor causal(const at::Tensor& queries, LayerCache memory,
                                  const LayerCache* cache, const Position& position) const;
};

}  // namespace torchgauge::models
