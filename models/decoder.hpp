#pragma once

#include <functional>

#include "models/model.hpp"
#include "models/rope.hpp"

// The decoder that Llama and its descendants share. Each architecture's file says how it differs.

namespace torchgauge::models {

/// What transformers assumes for a key that config.json leaves out. An absent default makes the key
/// required, or derived from others.
struct DecoderDefaults {
  std::optional<std::int64_t> vocab_size;
  std::optional<std::int64_t> hidden_size;
  std::optional<std::int64_t> intermediate_size;
  std::optional<std::int64_t> num_hidden_layers;
  std::optional<std::int64_t> num_attention_heads;
  std::optional<std::int64_t> num_key_value_heads;
  std::optional<std::int64_t> head_dim;
  std::int64_t max_position_embeddings = 2048;
  double rms_norm_eps = 1e-6;
  bool tie_word_embeddings = false;
};

using FeedForward = std::function<at::Tensor(const at::Tensor&)>;

struct DecoderConfig {
  DecoderConfig(Config& config, const DecoderDefaults& defaults);

  /// Gives `window` to the layers that `layer_types` names, or else to those for which `slides`.
  void slide(Config& config, std::optional<std::int64_t> window,
             const std::function<bool(std::int64_t layer)>& slides);

  std::int64_t vocab_size;
  std::int64_t hidden_size;
  std::int64_t intermediate_size;
  std::int64_t num_hidden_layers;
  std::int64_t num_attention_heads;
  std::int64_t num_key_value_heads;
  std::int64_t head_dim;
  std::int64_t max_position_embeddings;
  double rms_norm_eps;
  bool tie_word_embeddings;

  Gain gain = Gain::kAfterRounding;
  bool norms_outputs = false;  ///< Of attention and the MLP, as well as their inputs.
  bool scales_embeddings = false;
  std::optional<double> final_logit_softcapping;

  double attention_scale;
  bool qkv_bias = false;
  bool o_bias = false;
  bool qk_norm = false;
  bool sinks = false;
  std::optional<double> attn_logit_softcapping;
  std::map<std::int64_t, std::int64_t> windows;  ///< By layer.
  Rope rope;
  std::optional<Rope> sliding_rope;

  bool mlp_bias = false;
  bool gelu = false;  ///< In its tanh form, and in place of SiLU.
  std::function<FeedForward(const Weights& mlp)> experts;  ///< In place of the gated MLP.
  std::int64_t num_experts = 0;
  std::int64_t num_experts_per_tok = 0;
};

std::unique_ptr<Model> build_decoder(DecoderConfig config, const Weights& weights,
                                     const Placement& placement);

// What two generations of a family share.
DecoderConfig qwen_config(Config& config, const DecoderDefaults& defaults);
DecoderConfig gemma_config(Config& config, const DecoderDefaults& defaults);

}  // namespace torchgauge::models
