#include <ATen/TensorOperators.h>

#include "models/decoder.hpp"
#include "models/experts.hpp"

namespace torchgauge::models {
namespace {

constexpr double kSwigluLimit = 7;
constexpr double kSwigluAlpha = 1.702;

/// Gates and values alternate along the last dimension.
at::Tensor clamped_swiglu(const at::Tensor& gate_up) {
  const at::Tensor gate = gate_up.slice(1, 0, std::nullopt, 2).clamp_max(kSwigluLimit);
  const at::Tensor up = gate_up.slice(1, 1, std::nullopt, 2).clamp(-kSwigluLimit, kSwigluLimit);
  return up.add_(1).mul_((gate * kSwigluAlpha).sigmoid_().mul_(gate));
}

struct Mlp {
  Linear router;
  ExpertLinear gate_up_proj, down_proj;
  std::int64_t num_experts_per_tok = 0;
  TopK choose;

  at::Tensor operator()(const at::Tensor& x) const {
    const at::Tensor rows = x.flatten(0, 1);
    const auto [scores, experts] = choose(router(rows), num_experts_per_tok);
    const Routing routing{.experts = experts, .shares = scores.softmax(1)};
    return mix_experts(rows, routing, gate_up_proj, clamped_swiglu, down_proj).view_as(x);
  }
};

}  // namespace

std::unique_ptr<Model> build_gpt_oss(Config& config, const Weights& weights,
                                     const Placement& placement) {
  DecoderConfig c(config, {.num_key_value_heads = 8,
                           .head_dim = 64,
                           .max_position_embeddings = 131'072,
                           .rms_norm_eps = 1e-5});
  c.gain = Gain::kBeforeRounding;
  c.sinks = true;
  c.qkv_bias = c.o_bias = config.flag("attention_bias", true);
  c.slide(config, config.count_or_none("sliding_window", 128),
          [](std::int64_t layer) { return layer % 2 == 0; });
  c.rope = Rope::read(config, c.head_dim, placement.device, 150'000,
                      {{"rope_type", "yarn"},
                       {"factor", 32},
                       {"truncate", false},
                       {"original_max_position_embeddings", 4096}});

  const std::int64_t experts = config.count("num_local_experts", 128);
  const std::int64_t per_token = config.count("num_experts_per_tok", 4);
  if (per_token > experts) config.fail("num_experts_per_tok", "is more than there are experts");
  c.num_experts = experts;
  c.num_experts_per_tok = per_token;
  c.experts = [=, hidden = c.hidden_size, inner = c.intermediate_size](const Weights& w) {
    return Mlp{.router = Linear::load(w / "router", hidden, experts, true),
               .gate_up_proj =
                   ExpertLinear::load(w / "experts", "gate_up_proj", experts, hidden, 2 * inner),
               .down_proj = ExpertLinear::load(w / "experts", "down_proj", experts, inner, hidden),
               .num_experts_per_tok = per_token,
               .choose = placement.choose_experts};
  };
  config.assume("swiglu_limit", kSwigluLimit);
  config.nested("quantization_config").assume("quant_method", "mxfp4");
  return build_decoder(std::move(c), weights, placement);
}

}  // namespace torchgauge::models
