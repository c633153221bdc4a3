#include <ATen/TensorOperators.h>
#include <ATen/ops/conv1d.h>
#include <ATen/ops/embedding.h>
#include <ATen/ops/gelu.h>

#include <cmath>

#include "models/model.hpp"

namespace torchgauge::models {
namespace {

constexpr double kEps = 1e-5;
constexpr std::int64_t kKernel = 3;
constexpr std::int64_t kStride = 2;

/// Of the encoder or of the decoder.
struct StackConfig {
  std::int64_t d_model, layers, attention_heads, ffn_dim;

  StackConfig(Config& config, const std::string& stack)
      : d_model(config.count("d_model", 384)),
        layers(config.count(stack + "_layers", 4)),
        attention_heads(config.count(stack + "_attention_heads", 6)),
        ffn_dim(config.count(stack + "_ffn_dim", 1536)) {
    if (d_model % attention_heads != 0)
      config.fail(stack + "_attention_heads", "must divide \"d_model\"");
  }
};

struct WhisperConfig {
  StackConfig encoder, decoder;
  std::int64_t vocab_size, num_mel_bins, max_source_positions, max_target_positions;
  std::int64_t decoder_start_token_id;
  bool tie_word_embeddings;

  explicit WhisperConfig(Config& config)
      : encoder(config, "encoder"),
        decoder(config, "decoder"),
        vocab_size(config.count("vocab_size", 51'865)),
        num_mel_bins(config.count("num_mel_bins", 80)),
        max_source_positions(config.count("max_source_positions", 1500)),
        max_target_positions(config.count("max_target_positions", 448)),
        decoder_start_token_id(config.raw("decoder_start_token_id") == 0
                                   ? 0
                                   : config.count("decoder_start_token_id", 50'257)),
        tie_word_embeddings(config.flag("tie_word_embeddings", true)) {
    if (decoder_start_token_id >= vocab_size)
      config.fail("decoder_start_token_id", "must be below \"vocab_size\"");
    config.assume("activation_function", "gelu");
  }
};

double encoder_flops(const WhisperConfig& c) {
  const auto [width, layers, heads, ffn_dim] = c.encoder;
  // What each position multiplies by, in columns as wide as the model.
  const std::int64_t convolutions = kKernel * ((kStride * c.num_mel_bins) + width);
  const std::int64_t layer = (4 * width) + (2 * ffn_dim) + (2 * c.max_source_positions);
  const std::int64_t for_decoder = c.decoder.layers * 2 * width;
  return 2.0 * static_cast<double>(c.max_source_positions * width) *
         static_cast<double>(convolutions + (layers * layer) + for_decoder);
}

struct Convolution {
  at::Tensor weight, bias;

  Convolution(const Weights& w, std::int64_t inputs, std::int64_t outputs)
      : weight(w.tensor("weight", {outputs, inputs, kKernel}, 1 / std::sqrt(inputs * kKernel))),
        bias(w.bias(outputs)) {}

  at::Tensor operator()(const at::Tensor& x, std::int64_t stride) const {
    return at::gelu(at::conv1d(x, weight.to(x.dtype()), bias.to(x.dtype()), stride, kKernel / 2));
  }
};

struct Attention {
  std::int64_t head_dim;
  LayerNorm layer_norm;
  Linear q_proj, k_proj, v_proj, out_proj;
  Attend attend;

  Attention(const StackConfig& c, const Weights& layer, const std::string& name)
      : head_dim(c.d_model / c.attention_heads),
        layer_norm(LayerNorm::load(layer / (name + "_layer_norm"), c.d_model, kEps)),
        q_proj(Linear::load(layer / name / "q_proj", c.d_model, c.d_model, true)),
        k_proj(Linear::load(layer / name / "k_proj", c.d_model, c.d_model, false)),
        v_proj(Linear::load(layer / name / "v_proj", c.d_model, c.d_model, true)),
        out_proj(Linear::load(layer / name / "out_proj", c.d_model, c.d_model, true)),
        attend{.scale = 1 / std::sqrt(head_dim)} {}

  [[nodiscard]] at::Tensor queries(const at::Tensor& x) const {
    return split_heads(q_proj(x), head_dim);
  }
  [[nodiscard]] LayerCache memory(const at::Tensor& x) const {
    return {.keys = split_heads(k_proj(x), head_dim).contiguous(),
            .values = split_heads(v_proj(x), head_dim).contiguous()};
  }
};

struct Mlp {
  LayerNorm final_layer_norm;
  Linear fc1, fc2;

  Mlp(const StackConfig& c, const Weights& w)
      : final_layer_norm(LayerNorm::load(w / "final_layer_norm", c.d_model, kEps)),
        fc1(Linear::load(w / "fc1", c.d_model, c.ffn_dim, true)),
        fc2(Linear::load(w / "fc2", c.ffn_dim, c.d_model, true)) {}

  at::Tensor operator()(const at::Tensor& x) const {
    return fc2(at::gelu(fc1(final_layer_norm(x))));
  }
};

struct Encoder {
  Convolution conv1, conv2;
  at::Tensor embed_positions;
  std::vector<std::pair<Attention, Mlp>> layers;
  LayerNorm layer_norm;

  Encoder(const WhisperConfig& c, const Weights& w)
      : conv1(w / "conv1", c.num_mel_bins, c.encoder.d_model),
        conv2(w / "conv2", c.encoder.d_model, c.encoder.d_model),
        embed_positions((w / "embed_positions").matrix(c.max_source_positions, c.encoder.d_model)),
        layer_norm(LayerNorm::load(w / "layer_norm", c.encoder.d_model, kEps)) {
    for (std::int64_t i = 0; i < c.encoder.layers; ++i) {
      const Weights layer = w / "layers" / i;
      layers.emplace_back(Attention(c.encoder, layer, "self_attn"), Mlp(c.encoder, layer));
    }
  }

  at::Tensor operator()(const at::Tensor& features) const {
    const at::Tensor x = conv2(conv1(features, 1), kStride).mT().contiguous().add_(embed_positions);
    for (const auto& [own, mlp] : layers) {
      const at::Tensor normed = own.layer_norm(x);
      x.add_(own.out_proj(own.attend.all(own.queries(normed), own.memory(normed))));
      x.add_(mlp(x));
    }
    return layer_norm(x);
  }
};

struct DecoderLayer {
  Attention self_attn, encoder_attn;
  Mlp mlp;

  DecoderLayer(const StackConfig& c, const Weights& w)
      : self_attn(c, w, "self_attn"), encoder_attn(c, w, "encoder_attn"), mlp(c, w) {}
};

class Whisper : public Model {
 public:
  Whisper(Config& config, const Weights& w, const Placement& placement)
      : c_(config),
        type_(placement.type),
        encoder_(c_, w / "model.encoder"),
        embed_tokens_((w / "model.decoder.embed_tokens").matrix(c_.vocab_size, c_.decoder.d_model)),
        embed_positions_((w / "model.decoder.embed_positions")
                             .matrix(c_.max_target_positions, c_.decoder.d_model)),
        layer_norm_(LayerNorm::load(w / "model.decoder.layer_norm", c_.decoder.d_model, kEps)),
        proj_out_(Head::load(w / "proj_out", w / "model.decoder.embed_tokens", embed_tokens_,
                             {c_.vocab_size, c_.decoder.d_model}, c_.tie_word_embeddings)) {
    for (std::int64_t i = 0; i < c_.decoder.layers; ++i)
      layers_.emplace_back(c_.decoder, w / "model.decoder.layers" / i);
  }

  [[nodiscard]] protocol::Dimensions dimensions() const override {
    return {.vocabulary = c_.vocab_size,
            .max_positions = c_.max_target_positions,
            .start_token = c_.decoder_start_token_id,
            .inputs = {{.name = "input_features",
                        .shape = {c_.num_mel_bins, kStride * c_.max_source_positions}}}};
  }

  [[nodiscard]] protocol::ModelShape model_shape() const override {
    const auto [width, layers, heads, ffn_dim] = c_.decoder;
    protocol::AttentionLayer layer{
        .query_heads = heads,
        .cache = {.heads = heads, .key_size = width / heads, .value_size = width / heads}};
    // The keys and values of cross-attention are the encoder's work.
    protocol::ModelShape sizes{.dense = layers * width * ((6 * width) + (2 * ffn_dim)),
                               .head = c_.vocab_size * width,
                               .attention = {layers_.size(), layer},
                               .encoder_flops = encoder_flops(c_),
                               .vocabulary = c_.vocab_size,
                               .hidden_size = width,
                               .mlp_size = ffn_dim};
    layer.encoded = c_.max_source_positions;
    sizes.attention.resize(2 * layers_.size(), layer);
    return sizes;
  }

  [[nodiscard]] std::vector<LayerCache> encode(const NamedTensors& inputs) const override {
    const at::Tensor states = encoder_(inputs.at("input_features").to(type_));
    std::vector<LayerCache> encoded;
    encoded.reserve(layers_.size());
    for (const DecoderLayer& layer : layers_) encoded.push_back(layer.encoder_attn.memory(states));
    return encoded;
  }

  [[nodiscard]] at::Tensor hidden_states(const at::Tensor& input_ids,
                                         const Context& context) const override {
    const at::Tensor x = at::embedding(embed_tokens_, input_ids).to(type_);
    x.add_(context.position.rows_of(embed_positions_, input_ids.size(1)));
    for (std::size_t i = 0; i < layers_.size(); ++i) {
      const auto& [own, cross, mlp] = layers_[i];
      const at::Tensor normed = own.layer_norm(x);
      x.add_(own.out_proj(own.attend.causal(own.queries(normed), own.memory(normed),
                                            context.cache_of(i), context.position)));
      x.add_(
          cross.out_proj(cross.attend.all(cross.queries(cross.layer_norm(x)), context.encoded[i])));
      x.add_(mlp(x));
    }
    return layer_norm_(x);
  }

  [[nodiscard]] const Head& head() const override { return proj_out_; }

 private:
  WhisperConfig c_;
  at::ScalarType type_;
  Encoder encoder_;
  at::Tensor embed_tokens_, embed_positions_;
  LayerNorm layer_norm_;
  Head proj_out_;
  std::vector<DecoderLayer> layers_;
};

}  // namespace

std::unique_ptr<Model> build_whisper(Config& config, const Weights& weights,
                                     const Placement& placement) {
  return std::make_unique<Whisper>(config, weights, placement);
}

}  // namespace torchgauge::models
