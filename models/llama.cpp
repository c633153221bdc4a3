#include <ATen/ops/embedding.h>
#include <ATen/ops/silu.h>

#include <vector>

#include "models/model.hpp"
#include "models/rope.hpp"

namespace torchgauge::models {
namespace {

struct LlamaConfig {
  std::int64_t vocab_size;
  std::int64_t hidden_size;
  std::int64_t intermediate_size;
  std::int64_t num_hidden_layers;
  std::int64_t num_attention_heads;
  std::int64_t num_key_value_heads;
  std::int64_t head_dim;
  std::int64_t max_position_embeddings;
  double rms_norm_eps;
  bool attention_bias;
  bool mlp_bias;
  bool tie_word_embeddings;

  explicit LlamaConfig(Config& config)
      : vocab_size(config.count("vocab_size")),
        hidden_size(config.count("hidden_size")),
        intermediate_size(config.count("intermediate_size")),
        num_hidden_layers(config.count("num_hidden_layers")),
        num_attention_heads(config.count("num_attention_heads")),
        num_key_value_heads(config.count("num_key_value_heads", num_attention_heads)),
        head_dim(config.count("head_dim", hidden_size / num_attention_heads)),
        max_position_embeddings(config.count("max_position_embeddings", 2048)),
        rms_norm_eps(config.positive("rms_norm_eps", 1e-6)),
        attention_bias(config.flag("attention_bias", false)),
        mlp_bias(config.flag("mlp_bias", false)),
        tie_word_embeddings(config.flag("tie_word_embeddings", false)) {
    if (hidden_size % num_attention_heads != 0)
      config.fail("num_attention_heads", "must divide \"hidden_size\"");
    if (num_attention_heads % num_key_value_heads != 0)
      config.fail("num_key_value_heads", "must divide \"num_attention_heads\"");
    config.require("hidden_act", "silu");
    config.require("rope_interleaved", false);
    // `pretraining_tp` only sliced the same products during training.
    config.ignore({"pretraining_tp", "is_llama_config"});
  }
};

struct Attention {
  std::int64_t head_dim;
  Linear q_proj, k_proj, v_proj, o_proj;

  Attention(const LlamaConfig& c, const Weights& w)
      : head_dim(c.head_dim),
        q_proj(Linear::load(w / "q_proj", c.hidden_size, c.num_attention_heads * head_dim,
                            c.attention_bias)),
        k_proj(Linear::load(w / "k_proj", c.hidden_size, c.num_key_value_heads * head_dim,
                            c.attention_bias)),
        v_proj(Linear::load(w / "v_proj", c.hidden_size, c.num_key_value_heads * head_dim,
                            c.attention_bias)),
        o_proj(Linear::load(w / "o_proj", c.num_attention_heads * head_dim, c.hidden_size,
                            c.attention_bias)) {}

  at::Tensor operator()(const at::Tensor& x, const Rotation& rotation, const LayerCache* cache,
                        std::int64_t start) const {
    const auto heads = [&](const Linear& projection) {  // [batch, heads, tokens, head_dim]
      return projection(x).view({x.size(0), x.size(1), -1, head_dim}).transpose(1, 2);
    };
    const at::Tensor mixed = causal_attention(
        rotation.apply(heads(q_proj)), rotation.apply(heads(k_proj)), heads(v_proj), cache, start);
    return o_proj(mixed.transpose(1, 2).flatten(2));
  }
};

struct Mlp {
  Linear gate_proj, up_proj, down_proj;

  Mlp(const LlamaConfig& c, const Weights& w)
      : gate_proj(Linear::load(w / "gate_proj", c.hidden_size, c.intermediate_size, c.mlp_bias)),
        up_proj(Linear::load(w / "up_proj", c.hidden_size, c.intermediate_size, c.mlp_bias)),
        down_proj(Linear::load(w / "down_proj", c.intermediate_size, c.hidden_size, c.mlp_bias)) {}

  at::Tensor operator()(const at::Tensor& x) const {
    return down_proj(at::silu(gate_proj(x)).mul_(up_proj(x)));
  }
};

struct Block {
  RmsNorm input_layernorm;
  Attention self_attn;
  RmsNorm post_attention_layernorm;
  Mlp mlp;

  Block(const LlamaConfig& c, const Weights& w)
      : input_layernorm{.weight = (w / "input_layernorm").gain(c.hidden_size),
                        .eps = c.rms_norm_eps},
        self_attn(c, w / "self_attn"),
        post_attention_layernorm{.weight = (w / "post_attention_layernorm").gain(c.hidden_size),
                                 .eps = c.rms_norm_eps},
        mlp(c, w / "mlp") {}
};

class Llama : public Model {
 public:
  Llama(Config& config, const Weights& w, Placement placement)
      : config_(config),
        type_(placement.type),
        rope_(config, config_.head_dim, placement.device),
        embed_tokens_((w / "model.embed_tokens").matrix(config_.vocab_size, config_.hidden_size)),
        norm_{.weight = (w / "model.norm").gain(config_.hidden_size), .eps = config_.rms_norm_eps} {
    for (std::int64_t i = 0; i < config_.num_hidden_layers; ++i)
      layers_.emplace_back(config_, w / "model.layers" / i);
    if (config_.tie_word_embeddings) {
      (w / "lm_head").tie_to(w / "model.embed_tokens");
      lm_head_.weight = embed_tokens_;
    } else {
      lm_head_ = Linear::load(w / "lm_head", config_.hidden_size, config_.vocab_size, false);
    }
  }

  [[nodiscard]] protocol::Dimensions dimensions() const override {
    return {.vocabulary = config_.vocab_size,
            .max_positions = config_.max_position_embeddings,
            .layers = config_.num_hidden_layers,
            .kv_heads = config_.num_key_value_heads,
            .head_dim = config_.head_dim};
  }

  [[nodiscard]] at::Tensor hidden_states(const at::Tensor& input_ids, std::int64_t start,
                                         std::span<const LayerCache> cache) const override {
    const Rotation rotation = rope_.rotation(start, input_ids.size(1), type_);
    const at::Tensor x = at::embedding(embed_tokens_, input_ids).to(type_);
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const Block& block = layers_[i];
      x.add_(block.self_attn(block.input_layernorm(x), rotation,
                             cache.empty() ? nullptr : &cache[i], start));
      x.add_(block.mlp(block.post_attention_layernorm(x)));
    }
    return norm_(x);
  }

  [[nodiscard]] const Linear& head() const override { return lm_head_; }

 private:
  LlamaConfig config_;
  at::ScalarType type_;
  Rope rope_;
  at::Tensor embed_tokens_;
  RmsNorm norm_;
  std::vector<Block> layers_;
  Linear lm_head_;
};

}  // namespace

std::unique_ptr<Model> build_llama(Config& config, const Weights& weights, Placement placement) {
  return std::make_unique<Llama>(config, weights, placement);
}

}  // namespace torchgauge::models
