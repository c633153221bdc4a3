#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/results/quantization.hpp"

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
  bool shares_cache = false;  ///< It reads an earlier layer's, and has none of its own.
  JSON_FIELDS(query_heads, cache, window, encoded, shares_cache)
};

/// What the recurrent layers keep for one row, whatever its length.
struct RecurrentShape {
  std::int64_t entries = 0;          ///< In the model's dtype.
  std::int64_t float32_entries = 0;  ///< In float32, whatever the model's dtype.
  double scan_entries = 0;  ///< The most that is alive in one layer for each token, in float32s.
  std::int64_t scan_chunk = 1;  ///< The prompt is padded to a multiple of this.
  JSON_FIELDS(entries, float32_entries, scan_entries, scan_chunk)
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
  RecurrentShape recurrent;
  QuantizedWeights quantized;  ///< They are among the dense ones, unless experts are layers.
  JSON_FIELDS(parameters, dense, head, expert, experts, experts_per_token, attention, encoder_flops,
              vocabulary, hidden_size, mlp_size, fused_attention, recurrent, quantized)
};

}  // namespace torchgauge::protocol
