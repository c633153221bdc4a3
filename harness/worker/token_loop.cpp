#include "harness/worker/token_loop.hpp"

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

TokenLoop::TokenLoop(const protocol::Load& request, at::Device device,
                     std::unique_ptr<Backend> backend)
    : backend_(std::move(backend)),
      input_ids_(to_tensor(request.input_ids).to(device)),
      options_(input_ids_.options().dtype(
          models::scalar_type(request.model.autocast.value_or(request.model.dtype)))),
      encoder_inputs_(models::read_tensors(
          request.features, options_.dtype(models::scalar_type(request.model.dtype)))) {
  passes_.reserve(static_cast<std::size_t>(request.new_tokens) + 1);
}

void TokenLoop::allocate_cache(std::int64_t positions) {
  const std::int64_t batch = input_ids_.size(0);
  for (const auto& [heads, key_size, value_size] : backend_->cache_shapes()) {
    cache_.push_back({.keys = at::zeros({batch, heads, positions, key_size}, options_),
                      .values = at::zeros({batch, heads, positions, value_size}, options_)});
  }
  for (const auto& [name, shape, dtype] : backend_->state_shapes())
    state_.push_back(at::zeros(shape, options_.dtype(models::scalar_type(dtype))));
}

void TokenLoop::erase_cache_from(std::int64_t position) {
  for (const auto& [keys, values] : cache_) {
    keys.slice(2, position).zero_();
    values.slice(2, position).zero_();
  }
}

void TokenLoop::rewind() {
  erase_cache_from(0);
  for (const at::Tensor& tensor : state_) tensor.zero_();
  passes_.clear();
  encoded_.clear();
}

void TokenLoop::hold_prompt() { prompt_state_ = models::copies_of(state_); }

void TokenLoop::rewind_to_prompt() {
  erase_cache_from(prompt_tokens());
  models::restore(state_, prompt_state_);
  passes_.resize(1);
}

void TokenLoop::encode() {
  if (encoder_inputs_.empty()) return;
  RECORD_USER_SCOPE("encode");
  encoded_ = backend_->encode(encoder_inputs_);
}

void TokenLoop::forward() {
  Pass& pass =
      passes_.emplace_back(Pass{.logits = backend_->forward(input_ids_, {.encoded = encoded_})});
  if (extras_.keep_outputs) pass.experts = chosen_experts(prompt_tokens());
  if (extras_.after_prompt) extras_.after_prompt();
}

void TokenLoop::step(const at::Tensor& input_ids, std::int64_t position) {
  RECORD_USER_SCOPE(position == 0 ? "prefill" : "decode");
  // [batch, tokens] to [batch, 1, vocabulary], and then to [batch, 1].
  const at::Tensor logits = backend_->step(
      input_ids,
      {.position = {.start = position}, .cache = cache_, .encoded = encoded_, .state = state_});
  Pass pass{.tokens = logits.argmax(-1)};
  if (extras_.keep_outputs) {
    // The next pass may overwrite them, and the device may have no room for every step's.
    pass.logits = position == 0 ? logits.clone()
                                : logits.to(at::kCPU, logits.scalar_type(), false, /*copy=*/true);
    pass.experts = chosen_experts(input_ids.size(1));
  }
  passes_.push_back(std::move(pass));
  if (position == 0 && extras_.after_prompt) extras_.after_prompt();
}

void TokenLoop::prefill() { step(input_ids_, 0); }

void TokenLoop::decode(std::int64_t steps, PhaseClock& clock) {
  clock.mark_token();
  for (; steps > 0 && passes_.size() < extras_.max_passes; --steps) {
    step(passes_.back().tokens, prompt_tokens() + std::ssize(passes_) - 1);
    clock.mark_token();
  }
}

at::Tensor TokenLoop::chosen_experts(std::int64_t tokens) const {
  const std::int64_t batch = input_ids_.size(0);
  std::vector<at::Tensor> picks = backend_->chosen_experts();
  for (at::Tensor& indices : picks) {
    if (indices.numel() % (batch * tokens) != 0) return {};
    indices = indices.reshape({batch, tokens, -1});
  }
  return picks.empty() ? at::Tensor() : at::cat(picks, 2);
}

at::Tensor TokenLoop::joined(at::Tensor Pass::* part) const {
  std::vector<at::Tensor> pieces;
  pieces.reserve(passes_.size());
  for (const Pass& pass : passes_)
    pieces.push_back((pass.*part).to((passes_.back().*part).device()));
  return pieces.size() == 1 ? pieces.front() : at::cat(pieces, 1);
}

at::Tensor TokenLoop::tokens() {
  // Choosing is no part of a forward pass, so it comes after the clock has stopped.
  if (Pass& first = passes_.front(); !first.tokens.defined()) {
    first.tokens = first.logits.argmax(-1);
    if (!extras_.keep_outputs) first.logits.reset();
  }
  return joined(&Pass::tokens);
}

at::Tensor TokenLoop::logits() const { return joined(&Pass::logits); }

at::Tensor TokenLoop::experts() const {
  const bool are_alike = std::ranges::all_of(passes_, [&](const Pass& pass) {
    return pass.experts.defined() && pass.experts.size(2) == passes_.front().experts.size(2);
  });
  return are_alike ? joined(&Pass::experts) : at::Tensor();
}

models::NamedTensors TokenLoop::inputs() const {
  models::NamedTensors all = encoder_inputs_;
  all["input_ids"] = input_ids_;
  return all;
}

}  // namespace torchgauge::worker
