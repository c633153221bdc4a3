#include "models/decoder.hpp"

namespace torchgauge::models {

std::unique_ptr<Model> build_qwen3(Config& config, const Weights& weights,
                                   const Placement& placement) {
  DecoderConfig c = qwen_config(
      config, {.num_key_value_heads = 32, .head_dim = 128, .max_position_embeddings = 32'768});
  c.qk_norm = true;
  c.qkv_bias = c.o_bias = config.flag("attention_bias", false);
  c.rope = Rope::read(config, c.head_dim, placement.device);
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
