#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>

#include <cmath>

#include "models/model.hpp"

namespace torchgauge::models {
namespace {

struct Gpt2Config {
  std::int64_t vocab_size, n_positions, n_embd, n_layer, n_head, n_inner;
  double layer_norm_epsilon;
  bool scale_attn_weights, scale_attn_by_inverse_layer_idx, tie_word_embeddings;

  /// Four sizes have a second name, which wins.
  explicit Gpt2Config(Config& config)
      : vocab_size(config.count("vocab_size", 50'257)),
        n_positions(config.count("max_position_embeddings", config.count("n_positions", 1024))),
        n_embd(config.count("hidden_size", config.count("n_embd", 768))),
        n_layer(config.count("num_hidden_layers", config.count("n_layer", 12))),
        n_head(config.count("num_attention_heads", config.count("n_head", 12))),
        n_inner(config.count("n_inner", 4 * n_embd)),
        layer_norm_epsilon(config.positive("layer_norm_epsilon", 1e-5)),
        scale_attn_weights(config.flag("scale_attn_weights", true)),
        scale_attn_by_inverse_layer_idx(config.flag("scale_attn_by_inverse_layer_idx", false)),
        tie_word_embeddings(config.flag("tie_word_embeddings", true)) {
    if (n_embd % n_head != 0) config.fail("n_head", "must divide \"n_embd\"");
    config.assume("activation_function", "gelu_new");
  }
};

/// A linear layer whose matrix is stored transposed.
Linear conv1d(const Weights& w, std::int64_t inputs, std::int64_t outputs) {
  const at::Tensor weight = w.tensor("weight", {inputs, outputs}, 1 / std::sqrt(inputs));
  return {.weight = weight.defined() ? weight.t() : weight,
          .bias = w.bias(outputs),
          .label = w.label()};
}

struct Attention {
  std::int64_t head_dim;
  Linear c_attn, c_proj;
  Attend attend;
  std::string label;

  Attention(const Gpt2Config& c, const Weights& w, std::int64_t layer)
      : head_dim(c.n_embd / c.n_head),
        c_attn(conv1d(w / "c_attn", c.n_embd, 3 * c.n_embd)),
        c_proj(conv1d(w / "c_proj", c.n_embd, c.n_embd)),
        label(w.label()) {
    if (c.scale_attn_weights) attend.scale /= std::sqrt(head_dim);
    if (c.scale_attn_by_inverse_layer_idx) attend.scale /= static_cast<double>(layer + 1);
  }

  at::Tensor operator()(const at::Tensor& x, const LayerCache* cache,
                        const Position& position) const {
    RECORD_USER_SCOPE(label.c_str());
    const std::vector<at::Tensor> qkv = split_heads(c_attn(x), head_dim).chunk(3, 1);
    return c_proj(attend.causal(qkv[0], {.keys = qkv[1], .values = qkv[2]}, cache, position));
  }
};

struct Block {
  LayerNorm ln_1, ln_2;
  Attention attn;
  Linear c_fc, c_proj;
  std::string label;

  Block(const Gpt2Config& c, const Weights& w, std::int64_t layer)
      : ln_1(LayerNorm::load(w / "ln_1", c.n_embd, c.layer_norm_epsilon)),
        ln_2(LayerNorm::load(w / "ln_2", c.n_embd, c.layer_norm_epsilon)),
        attn(c, w / "attn", layer),
        c_fc(conv1d(w / "mlp.c_fc", c.n_embd, c.n_inner)),
        c_proj(conv1d(w / "mlp.c_proj", c.n_inner, c.n_embd)),
        label(w.label()) {}
};

class Gpt2 : public Model {
 public:
  Gpt2(Config& config, const Weights& w, const Placement& placement)
      : c_(config),
        type_(placement.type),
        wte_((w / "transformer.wte").matrix(c_.vocab_size, c_.n_embd)),
        wpe_((w / "transformer.wpe").matrix(c_.n_positions, c_.n_embd)),
        ln_f_(LayerNorm::load(w / "transformer.ln_f", c_.n_embd, c_.layer_norm_epsilon)),
        lm_head_(Head::load(w / "lm_head", w / "transformer.wte", wte_, {c_.vocab_size, c_.n_embd},
                            c_.tie_word_embeddings)) {
    for (std::int64_t i = 0; i < c_.n_layer; ++i) h_.emplace_back(c_, w / "transformer.h" / i, i);
  }

  [[nodiscard]] protocol::Dimensions dimensions() const override {
    return {.vocabulary = c_.vocab_size, .max_positions = c_.n_positions};
  }

  [[nodiscard]] protocol::ModelShape model_shape() const override {
    const std::int64_t size = c_.n_embd / c_.n_head;
    const protocol::AttentionLayer layer{
        .query_heads = c_.n_head,
        .cache = {.heads = c_.n_head, .key_size = size, .value_size = size}};
    return {.dense = c_.n_layer * c_.n_embd * ((4 * c_.n_embd) + (2 * c_.n_inner)),
            .head = c_.vocab_size * c_.n_embd,
            .attention = {h_.size(), layer},
            .vocabulary = c_.vocab_size,
            .hidden_size = c_.n_embd,
            .mlp_size = c_.n_inner};
  }

  [[nodiscard]] at::Tensor hidden_states(const at::Tensor& input_ids,
                                         const Context& context) const override {
    const at::Tensor x = at::embedding(wte_, input_ids).to(type_);
    x.add_(context.position.rows_of(wpe_, input_ids.size(1)));
    for (std::size_t i = 0; i < h_.size(); ++i) {
      const Block& block = h_[i];
      RECORD_USER_SCOPE(block.label.c_str());
      x.add_(block.attn(block.ln_1(x), context.cache_of(i), context.position));
      x.add_(block.c_proj(at::gelu(block.c_fc(block.ln_2(x)), "tanh")));
    }
    return ln_f_(x);
  }

  [[nodiscard]] const Head& head() const override { return lm_head_; }

 private:
  Gpt2Config c_;
  at::ScalarType type_;
  at::Tensor wte_, wpe_;
  LayerNorm ln_f_;
  Head lm_head_;
  std::vector<Block> h_;
};

}  // namespace

std::unique_ptr<Model> build_gpt2(Config& config, const Weights& weights,
                                  const Placement& placement) {
  // The published checkpoints hold the causal mask.
  weights.expect({.unused = {".attn.bias", ".attn.masked_bias"}});
  return std::make_unique<Gpt2>(config, weights, placement);
}

}  // namespace torchgauge::models
