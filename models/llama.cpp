#include "models/decoder.hpp"

namespace torchgauge::models {

std::unique_ptr<Model> build_llama(Config& config, const Weights& weights,
                                   const Placement& placement) {
  DecoderConfig c(config, {});
  if (c.hidden_size % c.num_attention_heads != 0)
    config.fail("num_attention_heads", "must divide \"hidden_size\"");
  c.qkv_bias = c.o_bias = config.flag("attention_bias", false);
  c.mlp_bias = config.flag("mlp_bias", false);
  c.rope = Rope::read(config, c.head_dim, placement.device);
  config.assume("hidden_act", "silu");
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
