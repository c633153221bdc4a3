#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge::protocol {

/// What one layer caches for each position.
struct CacheShape {
  std::int64_t heads = 0;
  std::int64_t key_size = 0;
  std::int64_t value_size = 0;
  JSON_FIELDS(heads, key_size, value_size)
};

struct AttentionLayer {
  std::int64_t query_heads = 0;
  CacheShape cache;
  std::optional<std::int64_t> window;
  /// For cross-attention, the positions that every token sees.
  std::optional<std::int64_t> encoded;
  JSON_FIELDS(query_heads, cache, window, encoded)
};

/// The sizes that decide a model's work. Norms, biases and look-ups count as none.
struct ModelShape {
  std::int64_t parameters = 0;  ///< All of them, with a tied matrix once.
  // Entries of matrices, over all layers.
  std::int64_t dense = 0;   ///< That every token goes through, but for the head.
  std::int64_t head = 0;    ///< Tied or not.
  std::int64_t expert = 0;  ///< Of one expert.
  std::int64_t experts = 0;
  std::int64_t experts_per_token = 0;
  std::vector<AttentionLayer> attention;
  double encoder_flops = 0;  ///< For one row of features.
  // What a token's activations are as wide as.
  std::int64_t vocabulary = 0;
  std::int64_t hidden_size = 0;
  std::int64_t mlp_size = 0;    ///< Over all the experts that it goes through.
  bool fused_attention = true;  ///< Soft caps and sinks rule out the kernels that keep no scores.
  JSON_FIELDS(parameters, dense, head, expert, experts, experts_per_token, attention, encoder_flops,
              vocabulary, hidden_size, mlp_size, fused_attention)
};

}  // namespace torchgauge::protocol
