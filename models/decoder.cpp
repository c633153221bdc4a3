#include "models/decoder.hpp"

#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/silu.h>

#include <cmath>

namespace torchgauge::models {
namespace {

std::optional<RmsNorm> norm_if(bool wanted, const DecoderConfig& c, const Weights& w,
                               std::int64_t size) {
  return wanted ? std::optional(RmsNorm::load(w, size, c.rms_norm_eps, c.gain)) : std::nullopt;
}

at::Tensor through(const std::optional<RmsNorm>& norm, const at::Tensor& x) {
  return norm ? (*norm)(x) : x;
}

struct Attention {
  std::int64_t head_dim;
  Linear q_proj, k_proj, v_proj, o_proj;
  std::optional<RmsNorm> q_norm, k_norm;
  Attend attend;
  std::string label;

  Attention(const DecoderConfig& c, const Weights& w, std::int64_t layer)
      : head_dim(c.head_dim),
        q_proj(Linear::load(w / "q_proj", c.hidden_size, c.num_attention_heads * head_dim,
                            c.qkv_bias)),
        k_proj(Linear::load(w / "k_proj", c.hidden_size, c.num_key_value_heads * head_dim,
                            c.qkv_bias)),
        v_proj(Linear::load(w / "v_proj", c.hidden_size, c.num_key_value_heads * head_dim,
                            c.qkv_bias)),
        o_proj(
            Linear::load(w / "o_proj", c.num_attention_heads * head_dim, c.hidden_size, c.o_bias)),
        q_norm(norm_if(c.qk_norm, c, w / "q_norm", head_dim)),
        k_norm(norm_if(c.qk_norm, c, w / "k_norm", head_dim)),
        attend{.scale = c.attention_scale, .softcap = c.attn_logit_softcapping},
        label(w.label()) {
    if (c.windows.contains(layer)) attend.window = c.windows.at(layer);
    if (c.sinks) attend.sinks = w.tensor("sinks", {c.num_attention_heads}, 1);
  }

  at::Tensor operator()(const at::Tensor& x, const Rotation& rotation, const LayerCache* cache,
                        const Position& position) const {
    RECORD_USER_SCOPE(label.c_str());
    const at::Tensor queries = rotation.apply(through(q_norm, split_heads(q_proj(x), head_dim)));
    const at::Tensor keys = rotation.apply(through(k_norm, split_heads(k_proj(x), head_dim)));
    return o_proj(attend.causal(queries, {.keys = keys, .values = split_heads(v_proj(x), head_dim)},
                                cache, position));
  }
};

struct Mlp {
  Linear gate_proj, up_proj, down_proj;
  bool gelu;

  Mlp(const DecoderConfig& c, const Weights& w)
      : gate_proj(Linear::load(w / "gate_proj", c.hidden_size, c.intermediate_size, c.mlp_bias)),
        up_proj(Linear::load(w / "up_proj", c.hidden_size, c.intermediate_size, c.mlp_bias)),
        down_proj(Linear::load(w / "down_proj", c.intermediate_size, c.hidden_size, c.mlp_bias)),
        gelu(c.gelu) {}

  at::Tensor operator()(const at::Tensor& x) const {
    at::Tensor gate = gate_proj(x);
    return down_proj((gelu ? at::gelu_(gate, "tanh") : at::silu_(gate)).mul_(up_proj(x)));
  }
};

struct Block {
  std::optional<RmsNorm> before_attention, after_attention, before_mlp, after_mlp;
  Attention self_attn;
  FeedForward mlp;
  std::string label, mlp_label;

  Block(const DecoderConfig& c, const Weights& w, std::int64_t layer)
      : before_attention(norm_if(true, c, w / "input_layernorm", c.hidden_size)),
        after_attention(norm_if(c.norms_outputs, c, w / "post_attention_layernorm", c.hidden_size)),
        // Checkpoints give one name to either of two places.
        before_mlp(norm_if(
            true, c,
            w / (c.norms_outputs ? "pre_feedforward_layernorm" : "post_attention_layernorm"),
            c.hidden_size)),
        after_mlp(norm_if(c.norms_outputs, c, w / "post_feedforward_layernorm", c.hidden_size)),
        self_attn(c, w / "self_attn", layer),
        mlp(c.experts ? c.experts(w / "mlp") : Mlp(c, w / "mlp")),
        label(w.label()),
        mlp_label((w / "mlp").label()) {}

  [[nodiscard]] at::Tensor feed_forward(const at::Tensor& x) const {
    RECORD_USER_SCOPE(mlp_label.c_str());
    return mlp(x);
  }
};

class Decoder : public Model {
 public:
  Decoder(DecoderConfig config, const Weights& w, const Placement& placement)
      : c_(std::move(config)),
        type_(placement.type),
        embed_tokens_((w / "model.embed_tokens").matrix(c_.vocab_size, c_.hidden_size)),
        norm_(RmsNorm::load(w / "model.norm", c_.hidden_size, c_.rms_norm_eps, c_.gain)) {
    for (std::int64_t i = 0; i < c_.num_hidden_layers; ++i)
      layers_.emplace_back(c_, w / "model.layers" / i, i);
    lm_head_ = Head::load(w / "lm_head", w / "model.embed_tokens", embed_tokens_,
                          {c_.vocab_size, c_.hidden_size}, c_.tie_word_embeddings);
    lm_head_.softcap = c_.final_logit_softcapping;
  }

  [[nodiscard]] protocol::Dimensions dimensions() const override {
    return {.vocabulary = c_.vocab_size, .max_positions = c_.max_position_embeddings};
  }

  [[nodiscard]] protocol::ModelShape model_shape() const override {
    const std::int64_t rows = c_.num_hidden_layers * c_.hidden_size;
    const std::int64_t attention =
        2 * (c_.num_attention_heads + c_.num_key_value_heads) * c_.head_dim;
    const std::int64_t mlp = 3 * c_.intermediate_size;
    // In place of the MLP, every token goes through the router.
    protocol::ModelShape sizes{
        .dense = rows * (attention + (c_.experts ? c_.num_experts : mlp)),
        .head = c_.vocab_size * c_.hidden_size,
        .expert = c_.experts ? rows * mlp : 0,
        .experts = c_.num_experts,
        .experts_per_token = c_.num_experts_per_tok,
        .vocabulary = c_.vocab_size,
        .hidden_size = c_.hidden_size,
        .mlp_size = c_.intermediate_size * (c_.experts ? c_.num_experts_per_tok : 1),
        .fused_attention = !c_.attn_logit_softcapping && !c_.sinks};
    for (const Block& block : layers_) {
      sizes.attention.push_back({.query_heads = c_.num_attention_heads,
                                 .cache = {.heads = c_.num_key_value_heads,
                                           .key_size = c_.head_dim,
                                           .value_size = c_.head_dim},
                                 .window = block.self_attn.attend.window});
    }
    return sizes;
  }

  [[nodiscard]] at::Tensor hidden_states(const at::Tensor& input_ids,
                                         const Context& context) const override {
    const std::int64_t tokens = input_ids.size(1);
    const Rotation full = c_.rope.rotation(context.position, tokens, type_);
    const Rotation sliding =
        c_.sliding_rope ? c_.sliding_rope->rotation(context.position, tokens, type_) : full;
    const at::Tensor x = at::embedding(embed_tokens_, input_ids).to(type_);
    // The factor is rounded as the weights are, which makes the rounding part of the model.
    if (c_.scales_embeddings)
      x.mul_(at::scalar_tensor(std::sqrt(c_.hidden_size), embed_tokens_.scalar_type()));

    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const Block& block = layers_[i];
      RECORD_USER_SCOPE(block.label.c_str());
      const Rotation& rotation = block.self_attn.attend.window ? sliding : full;
      x.add_(through(block.after_attention,
                     block.self_attn(through(block.before_attention, x), rotation,
                                     context.cache_of(i), context.position)));
      x.add_(through(block.after_mlp, block.feed_forward(through(block.before_mlp, x))));
    }
    return norm_(x);
  }

  [[nodiscard]] const Head& head() const override { return lm_head_; }

 private:
  DecoderConfig c_;
  at::ScalarType type_;
  at::Tensor embed_tokens_;
  RmsNorm norm_;
  std::vector<Block> layers_;
  Head lm_head_;
};

}  // namespace

DecoderConfig::DecoderConfig(Config& config, const DecoderDefaults& defaults)
    : vocab_size(config.count("vocab_size", defaults.vocab_size)),
      hidden_size(config.count("hidden_size", defaults.hidden_size)),
      intermediate_size(config.count("intermediate_size", defaults.intermediate_size)),
      num_hidden_layers(config.count("num_hidden_layers", defaults.num_hidden_layers)),
      num_attention_heads(config.count("num_attention_heads", defaults.num_attention_heads)),
      num_key_value_heads(config.count_or_none("num_key_value_heads", defaults.num_key_value_heads)
                              .value_or(num_attention_heads)),
      head_dim(
          config.count("head_dim", defaults.head_dim.value_or(hidden_size / num_attention_heads))),
      max_position_embeddings(
          config.count("max_position_embeddings", defaults.max_position_embeddings)),
      rms_norm_eps(config.positive("rms_norm_eps", defaults.rms_norm_eps)),
      tie_word_embeddings(config.flag("tie_word_embeddings", defaults.tie_word_embeddings)),
      attention_scale(1 / std::sqrt(head_dim)) {
  if (num_attention_heads % num_key_value_heads != 0)
    config.fail("num_key_value_heads", "must divide \"num_attention_heads\"");
  if (head_dim % 2 != 0 || head_dim == 0)
    config.fail("head_dim", fmt::format("comes to {}, and must be even and above 0", head_dim));
}

void DecoderConfig::slide(Config& config, std::optional<std::int64_t> window,
                          const std::function<bool(std::int64_t)>& slides) {
  const Json& types = config.raw("layer_types");
  if (!types.is_null() && (!types.is_array() || std::ssize(types) != num_hidden_layers))
    config.fail("layer_types", fmt::format("must be a list of {} layers", num_hidden_layers));
  for (std::int64_t i = 0; i < std::min(num_hidden_layers, kMaxTensors); ++i) {
    if (types.is_null() ? !slides(i) : types[i] == "full_attention") continue;
    if (!types.is_null() && types[i] != "sliding_attention")
      config.fail("layer_types", "is not implemented; full_attention and sliding_attention are");
    if (!window) config.fail("sliding_window", "must be set and in use, since some layers slide");
    windows[i] = *window;
  }
}

std::unique_ptr<Model> build_decoder(DecoderConfig config, const Weights& weights,
                                     const Placement& placement) {
  return std::make_unique<Decoder>(std::move(config), weights, placement);
}

}  // namespace torchgauge::models
