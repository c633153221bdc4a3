#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <vector>

#include "harness/worker/backend.hpp"
#include "harness/worker/device.hpp"

namespace torchgauge::worker {

/// A case's fixed work on one backend. Timing, checking and memory all go through `run`.
class Workload {
 public:
  /// Gets the logits [batch, steps, vocabulary] that start at `first_step`.
  using LogitSink = std::function<void(std::int64_t first_step, const at::Tensor& logits)>;

  struct Outcome {
    double latency_ms = 0;
    std::optional<double> ttft_ms;
    std::optional<double> wall_ms;
    at::Tensor tokens;  ///< [batch, steps] on the device: the most likely token at each step.
  };

  Workload(const protocol::Load& request, at::Device device, std::unique_ptr<Backend> backend);

  Outcome run(const LogitSink& sink = {}) { return run_until(new_tokens_, sink); }
  /// Stops after so many of the new tokens.
  Outcome run_until(std::int64_t tokens, const LogitSink& sink = {}) {
    return mode_ == Mode::kForward ? forward(sink) : generate(std::min(tokens, new_tokens_), sink);
  }

  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] const at::Tensor& input_ids() const { return input_ids_; }
  /// Undefined for a model of text alone.
  [[nodiscard]] const at::Tensor& features() const { return features_; }
  [[nodiscard]] std::vector<std::int64_t> logits_shape() const;
  [[nodiscard]] const Backend& backend() const { return *backend_; }

 private:
  /// Starts the clock, and with it the encoder.
  void begin();
  Outcome forward(const LogitSink& sink);
  Outcome generate(std::int64_t new_tokens, const LogitSink& sink);

  std::unique_ptr<Backend> backend_;
  Mode mode_;
  std::int64_t new_tokens_;
  std::int64_t vocabulary_;
  at::Tensor input_ids_;
  at::Tensor features_;
  std::vector<models::LayerCache> cache_;
  std::vector<models::LayerCache> encoded_;
  Moment start_, first_token_, end_;
};

}  // namespace torchgauge::worker
