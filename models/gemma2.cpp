#include <cmath>

#include "models/decoder.hpp"

namespace torchgauge::models {

DecoderConfig gemma_config(Config& config, const DecoderDefaults& defaults) {
  // Published configs leave out whatever equals these.
  DecoderConfig c(config, {.vocab_size = defaults.vocab_size,
                           .hidden_size = 2304,
                           .intermediate_size = 9216,
                           .num_hidden_layers = 26,
                           .num_attention_heads = 8,
                           .num_key_value_heads = 4,
                           .head_dim = 256,
                           .max_position_embeddings = defaults.max_position_embeddings,
                           .tie_word_embeddings = true});
  c.gain = Gain::kStoredLessOne;
  c.norms_outputs = c.scales_embeddings = c.gelu = true;
  c.qkv_bias = c.o_bias = config.flag("attention_bias", false);
  c.attention_scale = 1 / std::sqrt(config.positive("query_pre_attn_scalar", 256));
  config.assume("hidden_activation", "gelu_pytorch_tanh");
  return c;
}

std::unique_ptr<Model> build_gemma2(Config& config, const Weights& weights,
                                    const Placement& placement) {
  DecoderConfig c = gemma_config(config, {.vocab_size = 256'000, .max_position_embeddings = 8192});
  c.attn_logit_softcapping = config.positive_or_none("attn_logit_softcapping", 50);
  c.final_logit_softcapping = config.positive_or_none("final_logit_softcapping", 30);
  c.slide(config, config.count_or_none("sliding_window", 4096),
          [](std::int64_t layer) { return layer % 2 == 0; });
  c.rope = Rope::read(config, c.head_dim, placement.device);
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
