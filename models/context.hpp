#pragma once

#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <vector>

namespace torchgauge::models {

using NamedTensors = std::map<std::string, at::Tensor>;

/// One layer's keys and values, each [batch, kv_heads, capacity, head_dim].
struct LayerCache {
  at::Tensor keys;
  at::Tensor values;
};

/// Where the first token of a pass stands.
struct Position {
  std::int64_t start = 0;
  /// [1], or undefined. For a pass of one token it takes the place of `start`: the pass then
  /// launches the same work wherever it stands, and so can be recorded once and replayed.
  at::Tensor on_device;

  /// Those of all the pass's tokens.
  [[nodiscard]] at::Tensor indices(std::int64_t tokens, at::TensorOptions options) const;
  /// The pass's rows of a table [positions, size].
  [[nodiscard]] at::Tensor rows_of(const at::Tensor& table, std::int64_t tokens) const;
};

/// What comes before the tokens of one pass.
struct Context {
  Position position;
  std::span<const LayerCache> cache;    ///< One for each layer, or none for a pass with no cache.
  std::span<const LayerCache> encoded;  ///< What `encode` gave.
  std::span<const at::Tensor> state;    ///< Of the recurrent layers, which update it in place.

  [[nodiscard]] const LayerCache* cache_of(std::size_t layer) const {
    return cache.empty() ? nullptr : &cache[layer];
  }
};

std::vector<at::Tensor> copies_of(std::span<const at::Tensor> state);
void restore(std::span<const at::Tensor> state, std::span<const at::Tensor> copies);

}  // namespace torchgauge::models
