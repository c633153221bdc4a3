#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "harness/worker/backend.hpp"
#include "harness/worker/phase_clock.hpp"

namespace torchgauge::worker {

/// A backend with a case's inputs and its KV cache. Tasks are made of these passes. None waits for
/// the device, unless outputs are kept.
class TokenLoop {
 public:
  TokenLoop(const protocol::Load& request, at::Device device, std::unique_ptr<Backend> backend);

  void allocate_cache(std::int64_t positions);
  /// Forgets every pass. The last run left the right values in the KV cache, which would hide a
  /// write that is late or missing, so they are erased.
  void rewind();
  /// Keeps the recurrent state that the prefill has left.
  void hold_prompt();
  /// Forgets all that came after the prefill.
  void rewind_to_prompt();

  /// Runs the model's encoder, if it has one.
  void encode();
  /// The prompt with no KV cache, to logits at every position.
  void forward();
  /// The prompt into the KV cache, to the first new token.
  void prefill();
  /// Feeds the last token back, so many times.
  void decode(std::int64_t steps, PhaseClock& clock);

  /// [batch, positions] on the device: the most likely token wherever there were logits.
  at::Tensor tokens();
  // Of passes that kept their outputs.
  [[nodiscard]] at::Tensor logits() const;  ///< [batch, positions, vocabulary]
  /// [batch, positions, picks]. Undefined unless every token has as many, as under any router.
  [[nodiscard]] at::Tensor experts() const;

  [[nodiscard]] models::NamedTensors inputs() const;
  [[nodiscard]] at::Device device() const { return input_ids_.device(); }
  [[nodiscard]] std::int64_t prompt_tokens() const { return input_ids_.size(1); }
  [[nodiscard]] const Backend& backend() const { return *backend_; }

  /// What is asked of a run beside its work.
  struct Extras {
    bool keep_outputs = false;
    std::function<void()> after_prompt;  ///< Called while the prompt's logits are alive.
    std::size_t max_passes = std::numeric_limits<std::size_t>::max();
  };
  void set(Extras extras) { extras_ = std::move(extras); }

 private:
  struct Pass {
    at::Tensor tokens, logits, experts;
  };

  void erase_cache_from(std::int64_t position);
  void step(const at::Tensor& input_ids, std::int64_t position);
  [[nodiscard]] at::Tensor chosen_experts(std::int64_t tokens) const;
  [[nodiscard]] at::Tensor joined(at::Tensor Pass::* part) const;

  std::unique_ptr<Backend> backend_;
  at::Tensor input_ids_;
  at::TensorOptions options_;  ///< Of the KV cache.
  models::NamedTensors encoder_inputs_;
  std::vector<models::LayerCache> cache_;
  std::vector<models::LayerCache> encoded_;
  std::vector<at::Tensor> state_, prompt_state_;
  std::vector<Pass> passes_;
  Extras extras_;
};

}  // namespace torchgauge::worker
