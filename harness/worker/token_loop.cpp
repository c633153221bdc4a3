#include "harness/worker/workload.hpp"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <ATen/record_function.h>

#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

at::Tensor to_tensor(const std::vector<std::vector<std::int64_t>>& rows) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(rows.size());
  for (const std::vector<std::int64_t>& row : rows) tensors.push_back(at::tensor(row, at::kLong));
  return at::stack(tensors);
}

}  // namespace

Workload::Workload(const protocol::Load& request, at::Device device,
                   std::unique_ptr<Backend> backend)
    : backend_(std::move(backend)),
      mode_(request.mode),
      new_tokens_(request.new_tokens),
      vocabulary_(request.dimensions.vocabulary),
      input_ids_(to_tensor(request.input_ids).to(device)),
      start_(device),
      first_token_(device),
      end_(device) {
  const at::TensorOptions options =
      input_ids_.options().dtype(models::scalar_type(request.model.dtype));
  if (request.features) {
    features_ = models::mapped_tensor(Safetensors::open(*request.features), "input_features")
                    .to(options)
                    .clone();
  }
  if (mode_ == Mode::kForward) return;
  // The last token is never fed back, so it needs no slot.
  const std::int64_t capacity = input_ids_.size(1) + new_tokens_ - 1;
  for (const protocol::CacheShape& layer : backend_->cache_shapes()) {
    cache_.push_back(
        {.keys = at::zeros({input_ids_.size(0), layer.heads, capacity, layer.key_size}, options),
         .values =
             at::zeros({input_ids_.size(0), layer.heads, capacity, layer.value_size}, options)});
  }
}

std::vector<std::int64_t> Workload::logits_shape() const {
  return {input_ids_.size(0), mode_ == Mode::kForward ? input_ids_.size(1) : new_tokens_,
          vocabulary_};
}

void Workload::begin() {
  encoded_.clear();
  synchronize(input_ids_.device());
  start_.mark();
  if (!features_.defined()) return;
  RECORD_USER_SCOPE("encode");
  encoded_ = backend_->encode(features_);
}

Workload::Outcome Workload::forward(const LogitSink& sink) {
  begin();
  const at::Tensor logits = backend_->forward(input_ids_, {.encoded = encoded_});
  end_.mark();
  if (sink) sink(0, logits);
  return {.latency_ms = end_.milliseconds_since(start_),
          .wall_ms = start_.wall_milliseconds_ago(),
          .tokens = logits.argmax(-1)};
}

Workload::Outcome Workload::generate(std::int64_t new_tokens, const LogitSink& sink) {
  // The last run left the right values here, which would hide a write that is late or missing.
  for (const auto& [keys, values] : cache_) {
    keys.zero_();
    values.zero_();
  }
  std::vector<at::Tensor> tokens;  // Each [batch, 1], and never read by the host while timing.
  tokens.reserve(static_cast<std::size_t>(new_tokens));
  const auto step = [&](const at::Tensor& input_ids, std::int64_t position) {
    RECORD_USER_SCOPE(position == 0 ? "prefill" : "decode");
    const at::Tensor logits = backend_->step(
        input_ids, {.position = {.start = position}, .cache = cache_, .encoded = encoded_});
    if (sink) sink(std::ssize(tokens), logits);
    tokens.push_back(logits.argmax(-1));
  };

  begin();
  step(input_ids_, 0);
  first_token_.mark();
  for (std::int64_t i = 1; i < new_tokens; ++i) step(tokens.back(), input_ids_.size(1) + i - 1);
  end_.mark();

  const double ttft_ms = first_token_.milliseconds_since(start_);
  return {.latency_ms = new_tokens == 1 ? ttft_ms : end_.milliseconds_since(start_),
          .ttft_ms = ttft_ms,
          .wall_ms = start_.wall_milliseconds_ago(),
          .tokens = at::cat(tokens, 1)};
}

}  // namespace torchgauge::worker
