#include "models/decoder.hpp"

namespace torchgauge::models {

DecoderConfig qwen_config(Config& config, const DecoderDefaults& defaults) {
  DecoderConfig c(config, defaults);
  std::optional<std::int64_t> window = config.count_or_none("sliding_window", 4096);
  if (!config.flag("use_sliding_window", false)) window.reset();
  const std::int64_t first_sliding =
      config.raw("max_window_layers") == 0 ? 0 : config.count("max_window_layers", 28);
  c.slide(config, window, [&](std::int64_t layer) { return window && layer >= first_sliding; });
  config.assume("hidden_act", "silu");
  return c;
}

std::unique_ptr<Model> build_qwen2(Config& config, const Weights& weights,
                                   const Placement& placement) {
  DecoderConfig c =
      qwen_config(config, {.num_key_value_heads = 32, .max_position_embeddings = 32'768});
  c.qkv_bias = true;
  c.rope = Rope::read(config, c.head_dim, placement.device);
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
