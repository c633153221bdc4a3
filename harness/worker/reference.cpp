#include "harness/worker/reference.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "harness/worker/device.hpp"
#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

constexpr std::int64_t kVocabularySlice = 4096;

/// Fills logits [batch, steps, vocabulary] for the last positions of `text` [batch, tokens].
void fill_logits(const models::Model& model, const at::Tensor& text, const at::Tensor& features,
                 const at::Tensor& logits) {
  for (std::int64_t row = 0; row < text.size(0); ++row) {
    std::vector<models::LayerCache> encoded;
    if (features.defined()) encoded = model.encode(features.narrow(0, row, 1));
    const at::Tensor hidden =
        model.hidden_states(text.narrow(0, row, 1), {.encoded = encoded})[0].slice(0,
                                                                                   -logits.size(1));
    for (std::int64_t first = 0; first < logits.size(2); first += kVocabularySlice) {
      logits[row]
          .slice(1, first, first + kVocabularySlice)
          .copy_(model.head().outputs(first, kVocabularySlice)(hidden));
    }
  }
}

}  // namespace

protocol::Score::Reply score(const protocol::Score& request) {
  const at::Device device = prepare_device(request.device, request.threads, request.numerics);
  const Safetensors capture = Safetensors::open(request.capture);
  at::Tensor text = models::mapped_tensor(capture, "input_ids");
  if (!request.tokens.empty()) {
    const at::Tensor generated = at::tensor(request.tokens, at::kLong).view({text.size(0), -1});
    text = at::cat({text, generated.slice(1, 0, -1)}, 1);
  }

  const at::ScalarType type = models::scalar_type(request.model.dtype);
  at::Tensor features;
  if (request.features) {
    features = models::mapped_tensor(Safetensors::open(*request.features), "input_features")
                   .to(device, type);
  }

  models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
  std::map<std::string, models::Placement> passes{
      {"reference", {.device = device, .type = type}},
      {"golden", {.device = device, .type = at::kDouble}}};
  if (models::WeightList none; models::build_model(request.model, none, {})->anatomy().experts > 0)
    passes["rerouted"] = {.device = device, .type = type, .reroute_near_ties = true};

  std::map<std::string, TensorLayout> layouts;
  for (const auto& [name, placement] : passes) {
    layouts[name] = models::layout_of(c10::promoteTypes(placement.type, at::kFloat),
                                      capture.at("logits").layout.shape);
  }
  const Safetensors output = Safetensors::create(request.output, layouts);
  for (const auto& [name, placement] : passes) {
    fill_logits(*models::build_model(request.model, checkpoint, placement), text.to(device),
                features, models::mapped_tensor(output, name));
  }
  return {.numerics = numerics_of(device)};
}

}  // namespace torchgauge::worker
