#include "harness/worker/reference.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include "harness/worker/device.hpp"
#include "harness/worker/line.hpp"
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

  // What it leaves, from which the logits are made a piece at a time.
  std::vector<at::Tensor> hidden;  ///< For each row, [steps, size] on the CPU.
  models::Head head;
  at::Tensor margins;

  void run(const models::Model& model, const at::Tensor& text, const models::NamedTensors& inputs,
           std::int64_t steps) {
    const models::RoundingGuard rounding(kept_bits);
    head = model.head();
    for (std::int64_t row = 0; row < text.size(0); ++row) {
      models::NamedTensors own;
      for (const auto& [name, tensor] : inputs) own[name] = tensor.narrow(0, row, 1);
      const std::vector<models::LayerCache> encoded = model.encode(own);
      const at::Tensor states = model.hidden_states(text.narrow(0, row, 1), {.encoded = encoded});
      hidden.push_back(states[0].slice(0, -steps).to(at::kCPU, type, false, /*copy=*/true));
    }
  }

  /// Fills logits [positions, vocabulary], from the `first` of a row's steps on.
  void fill(const at::Tensor& logits, std::size_t row, std::int64_t first) const {
    const models::RoundingGuard rounding(kept_bits);
    const at::Tensor states =
        hidden[row].narrow(0, first, logits.size(0)).to(head.projection.weight.device());
    for (std::int64_t token = 0; token < logits.size(1); token += kVocabularySlice) {
      logits.slice(1, token, token + kVocabularySlice)
          .copy_(head.outputs(token, kVocabularySlice)(states));
    }
  }
};

void write_pieces(const std::map<std::string, Pass>& passes, const protocol::Score& request,
                  const std::vector<std::int64_t>& shape) {
  for (std::int64_t row = 0; row < shape[0]; ++row) {
    for (std::int64_t first = 0; first < shape[1]; first += request.piece_positions) {
      const std::int64_t positions = std::min(request.piece_positions, shape[1] - first);
      const bool is_last = row + 1 == shape[0] && first + positions == shape[1];
      std::map<std::string, TensorLayout> layouts;
      for (const auto& [name, pass] : passes) {
        layouts[name] = models::layout_of(pass.stored_as, {positions, shape[2]});
        if (is_last && pass.margins.defined())
          layouts[name + "_margins"] = models::layout_of(at::kFloat, pass.margins.sizes());
      }
      const Safetensors piece = Safetensors::create(request.output, layouts);
      for (const auto& [name, pass] : passes) {
        pass.fill(models::mapped_tensor(piece, name), static_cast<std::size_t>(row), first);
        if (layouts.contains(name + "_margins"))
          models::mapped_tensor(piece, name + "_margins").copy_(pass.margins);
      }
      if (!is_last) pause_request();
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

  const std::vector<std::int64_t>& shape = capture.at("logits").layout.shape;
  for (auto& [name, pass] : passes) {
    if (follows) {
      pass.margins = at::zeros(experts.sizes(), at::kFloat);
      pass.choose_experts = follow_experts(experts, pass.margins);
    }
    const auto model = models::build_model(
        request.model, checkpoint,
        {.device = device, .type = pass.type, .choose_experts = pass.choose_experts});
    pass.run(*model, text.to(device), inputs, shape.at(1));
  }
  write_pieces(passes, request, shape);
  return {.numerics = numerics_of(device)};
}

}  // namespace torchgauge::worker
