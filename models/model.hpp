#pragma once

#include <ATen/core/Tensor.h>

#include <memory>

#include "harness/protocol/messages.hpp"
#include "models/attention.hpp"
#include "models/config.hpp"
#include "models/experts.hpp"

namespace torchgauge::models {

/// Where a model computes, and in what. The weights keep the checkpoint's dtype.
struct Placement {
  at::Device device = at::kCPU;
  at::ScalarType type = at::kFloat;
  TopK choose_experts = top_k;
};

/// A causal language model, or a decoder that also attends to what an encoder made of other inputs.
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  [[nodiscard]] virtual protocol::Dimensions dimensions() const = 0;
  /// All but the count of parameters, which follows from the weights that it asks for.
  [[nodiscard]] virtual protocol::ModelShape model_shape() const = 0;

  /// The inputs that `dimensions` names, to each layer's keys and values for cross-attention.
  [[nodiscard]] virtual std::vector<LayerCache> encode(const NamedTensors& /*inputs*/) const {
    return {};
  }

  /// input_ids [batch, tokens] to [batch, tokens, hidden_size].
  [[nodiscard]] virtual at::Tensor hidden_states(const at::Tensor& input_ids,
                                                 const Context& context) const = 0;

  /// It is apart, so that callers can apply it to some positions only.
  [[nodiscard]] virtual const Head& head() const = 0;
};

/// The `model_type` of every architecture here.
std::vector<std::string> architectures();

/// Builds the architecture that the config names. Throws an InputError for what is not implemented.
/// The model is right only if none of the `unread_keys` has an effect.
std::unique_ptr<Model> build_model(const protocol::ModelFiles& files, WeightSource& weights,
                                   const Placement& placement);

/// Those of the config that the model is built without, as JSON pointers. Throws as that does.
std::vector<std::string> unread_keys(const protocol::ModelFiles& files);

using Builder = std::unique_ptr<Model>(Config& config, const Weights& weights,
                                       const Placement& placement);
Builder build_llama, build_mistral, build_qwen2, build_qwen3, build_gemma2, build_gemma3,
    build_gemma3_text, build_gpt2, build_gpt_oss, build_whisper;

}  // namespace torchgauge::models
