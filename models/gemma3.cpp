#include "models/decoder.hpp"

namespace torchgauge::models {
namespace {

/// Full and sliding layers each have a RoPE of their own.
void read_ropes(Config& config, DecoderConfig& c, at::Device device) {
  Config by_type = config.nested("rope_parameters");
  const bool old_spelling = !config.raw("rope_scaling").is_null();
  if (old_spelling && !config.raw("rope_parameters").is_null())
    config.fail("rope_scaling", Rope::kTwoSpellings);
  c.rope = Rope(old_spelling ? config.nested("rope_scaling") : by_type.nested("full_attention"),
                config.positive("rope_theta", 1e6), c.head_dim, device);
  c.sliding_rope = Rope(by_type.nested("sliding_attention"),
                        config.positive("rope_local_base_freq", 1e4), c.head_dim, device);
}

DecoderConfig text_config(Config& config, at::Device device) {
  DecoderConfig c =
      gemma_config(config, {.vocab_size = 262'208, .max_position_embeddings = 131'072});
  c.qk_norm = true;
  c.final_logit_softcapping = config.positive_or_none("final_logit_softcapping", std::nullopt);
  const std::int64_t period = config.count("sliding_window_pattern", 6);
  c.slide(config, config.count_or_none("sliding_window", 4096),
          [&](std::int64_t layer) { return (layer + 1) % period != 0; });
  read_ropes(config, c, device);
  return c;
}

}  // namespace

std::unique_ptr<Model> build_gemma3_text(Config& config, const Weights& weights,
                                         const Placement& placement) {
  return build_decoder(text_config(config, placement.device), weights, placement);
}

/// The language model of a multimodal checkpoint.
std::unique_ptr<Model> build_gemma3(Config& config, const Weights& weights,
                                    const Placement& placement) {
  Config text = config.nested("text_config");
  text.assume("model_type", "gemma3_text");
  DecoderConfig c = text_config(text, placement.device);
  c.tie_word_embeddings = config.flag("tie_word_embeddings", true);
  weights.expect({.renames = {{"language_model.", ""}, {"model.language_model.", "model."}},
                  .unused = {"vision_tower.", "multi_modal_projector."}});
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
