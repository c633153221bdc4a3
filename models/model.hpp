#pragma once

#include <ATen/core/Tensor.h>

#include <memory>
#include <span>

#include "harness/protocol/messages.hpp"
#include "models/config.hpp"
#include "models/layers.hpp"

namespace torchgauge::models {

/// Where a model computes, and in what. The weights keep the checkpoint's dtype.
struct Placement {
  at::Device device = at::kCPU;
  at::ScalarType type = at::kFloat;
};

/// A causal language model.
class Model {
 public:
  Model() = default;
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  [[nodiscard]] virtual protocol::Dimensions dimensions() const = 0;

  /// input_ids [batch, tokens], at positions from `start`, to [batch, tokens, hidden_size]. The
  /// cache has an entry for each layer, or is empty for a pass with no cache.
  [[nodiscard]] virtual at::Tensor hidden_states(const at::Tensor& input_ids, std::int64_t start,
                                                 std::span<const LayerCache> cache) const = 0;

  /// From hidden states to logits. It is apart, so that callers can apply it to some positions
  /// only.
  [[nodiscard]] virtual const Linear& head() const = 0;
};

/// Builds the architecture that the config names. Throws an InputError for what is not implemented.
std::unique_ptr<Model> build_model(const protocol::ModelFiles& files, WeightSource& weights,
                                   Placement placement);

// One for each architecture.
std::unique_ptr<Model> build_llama(Config& config, const Weights& weights, Placement placement);

}  // namespace torchgauge::models
