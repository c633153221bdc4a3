#include "harness/worker/reference.hpp"

#include <ATen/ops/cat.h>

#include "harness/worker/device.hpp"
#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

constexpr std::int64_t kVocabularySlice = 4096;

/// Fills logits [batch, steps, vocabulary] for the last positions of `text` [batch, tokens].
void fill_logits(const models::Model& model, const at::Tensor& text, const at::Tensor& logits) {
  for (std::int64_t row = 0; row < text.size(0); ++row) {
    const at::Tensor hidden =
        model.hidden_states(text.narrow(0, row, 1), 0, {})[0].slice(0, -logits.size(1));
    for (std::int64_t first = 0; first < logits.size(2); first += kVocabularySlice) {
      logits[row]
          .slice(1, first, first + kVocabularySlice)
          .copy_(model.head().outputs(first, kVocabularySlice)(hidden));
    }
  }
}

}  // namespace

void score(const protocol::Score& request) {
  const at::Device device = prepare_device(request.device, request.threads);
  const Safetensors capture = Safetensors::open(request.capture);
  at::Tensor text = models::mapped_tensor(capture, "input_ids");
  if (capture.tensors().contains("tokens")) {
    text = at::cat({text, models::mapped_tensor(capture, "tokens").slice(1, 0, -1)}, 1);
  }

  const std::vector<std::int64_t>& shape = capture.at("logits").layout.shape;
  const Safetensors output =
      Safetensors::create(request.output, {{"reference", models::layout_of(at::kFloat, shape)},
                                           {"golden", models::layout_of(at::kDouble, shape)}});
  models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
  for (const auto& [name, type] : {std::pair{"reference", models::scalar_type(request.model.dtype)},
                                   {"golden", at::kDouble}}) {
    const auto model =
        models::build_model(request.model, checkpoint, {.device = device, .type = type});
    fill_logits(*model, text.to(device), models::mapped_tensor(output, name));
  }
}

}  // namespace torchgauge::worker
