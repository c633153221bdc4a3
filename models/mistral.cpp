#include "models/decoder.hpp"

namespace torchgauge::models {

std::unique_ptr<Model> build_mistral(Config& config, const Weights& weights,
                                     const Placement& placement) {
  DecoderConfig c(config, {.num_key_value_heads = 8, .max_position_embeddings = 131'072});
  // transformers takes a Mistral that lists its layers' types for a Ministral.
  if (!config.raw("layer_types").is_null()) config.fail("layer_types", "is not implemented");
  const auto window = config.count_or_none("sliding_window", 4096);
  c.slide(config, window, [&](std::int64_t) { return window.has_value(); });
  c.rope = Rope::read(config, c.head_dim, placement.device);
  config.assume("hidden_act", "silu");
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
