#include "harness/worker/reference.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

#include "harness/worker/device.hpp"
#include "harness/worker/routing.hpp"
#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

constexpr std::int64_t kVocabularySlice = 4096;

struct Pass {
  at::ScalarType type = at::kFloat;
  at::ScalarType stored_as = at::kFloat;
  int kept_bits = 0;
  models::TopK choose_experts = models::top_k;
};

/// Fills logits [batch, steps, vocabulary] for the last positions of `text` [batch, tokens].
void fill_logits(const models::Model& model, const at::Tensor& text,
                 const models::NamedTensors& inputs, const at::Tensor& logits) {
  for (std::int64_t row = 0; row < text.size(0); ++row) {
    models::NamedTensors own;
    for (const auto& [name, tensor] : inputs) own[name] = tensor.narrow(0, row, 1);
    const std::vector<models::LayerCache> encoded = model.encode(own);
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
  const auto inputs = models::read_tensors(request.features, at::device(device).dtype(type));

  models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
  std::map<std::string, Pass> passes{
      {"reference", {.type = type}},
      {"golden", {.type = at::kDouble, .stored_as = at::kDouble}},
      {"anchor", {.type = at::kDouble, .kept_bits = request.anchor_bits}}};
  models::WeightList none;
  const protocol::ModelShape model_shape =
      models::build_model(request.model, none, {})->model_shape();
  at::Tensor experts;
  if (request.experts)
    experts = models::mapped_tensor(Safetensors::open(*request.experts), "experts");
  // Dynamo may have left some routers out of its graphs, and then tells only of the rest.
  const bool follows = experts.defined() && experts.size(2) == std::ssize(model_shape.attention) *
                                                                   model_shape.experts_per_token;
  if (model_shape.experts > 0 && !follows)
    passes["rerouted"] = {.type = type, .choose_experts = reroute_near_ties};

  std::map<std::string, TensorLayout> layouts;
  for (const auto& [name, pass] : passes) {
    layouts[name] = models::layout_of(pass.stored_as, capture.at("logits").layout.shape);
    if (follows) layouts[name + "_margins"] = models::layout_of(at::kFloat, experts.sizes());
  }
  const Safetensors output = Safetensors::create(request.output, layouts);
  for (auto& [name, pass] : passes) {
    if (follows) {
      pass.choose_experts =
          follow_experts(experts, models::mapped_tensor(output, name + "_margins"));
    }
    const auto model = models::build_model(
        request.model, checkpoint,
        {.device = device, .type = pass.type, .choose_experts = pass.choose_experts});
    const models::RoundingGuard rounding(pass.kept_bits);
    fill_logits(*model, text.to(device), inputs, models::mapped_tensor(output, name));
  }
  return {.numerics = numerics_of(device)};
}

}  // namespace torchgauge::worker
