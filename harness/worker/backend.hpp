#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <span>

#include "harness/protocol/messages.hpp"
#include "models/attention.hpp"

namespace torchgauge::worker {

/// A way to compute a model's logits. The loop around it is the same for all.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::vector<protocol::CacheShape> cache_shapes() const = 0;

  /// Takes in features [batch, bins, frames], for the calls that follow to attend to.
  virtual void encode(const at::Tensor& features) = 0;

  /// input_ids [batch, tokens] to logits [batch, tokens, vocabulary], with no cache.
  virtual at::Tensor forward(const at::Tensor& input_ids) = 0;

  /// Adds input_ids [batch, tokens] to the cache at positions from `start`, and returns the last
  /// position's logits, [batch, 1, vocabulary].
  virtual at::Tensor step(const at::Tensor& input_ids, std::int64_t start,
                          std::span<const models::LayerCache> cache) = 0;

  /// How often `forward` and `step` have entered compiled code.
  [[nodiscard]] virtual std::int64_t compiled_calls() const { return 0; }
};

using BackendFactory = std::function<std::unique_ptr<Backend>(const protocol::Load&, at::Device)>;

/// The backend that the request names.
std::unique_ptr<Backend> make_backend(const protocol::Load& request, at::Device device);

// One for each backend.
std::unique_ptr<Backend> make_eager(const protocol::Load& request, at::Device device);
std::unique_ptr<Backend> make_aot_inductor(const protocol::Load& request, at::Device device);

}  // namespace torchgauge::worker
