#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <memory>
#include <span>

#include "harness/protocol/messages.hpp"
#include "models/context.hpp"

namespace torchgauge::worker {

/// How many calls of `forward` and `step` went each way.
struct Calls {
  std::int64_t compiled = 0;
  std::int64_t replayed = 0;
};

/// A way to compute a model's logits. The loop around it is the same for all.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::vector<protocol::CacheShape> cache_shapes() const = 0;
  [[nodiscard]] virtual std::vector<protocol::TensorShape> state_shapes() const { return {}; }

  /// The inputs beside the tokens, to what the calls that follow attend to.
  virtual std::vector<models::LayerCache> encode(const models::NamedTensors& inputs) = 0;

  /// input_ids [batch, tokens] to logits [batch, tokens, vocabulary], with no cache.
  virtual at::Tensor forward(const at::Tensor& input_ids, const models::Context& context) = 0;

  /// Adds input_ids [batch, tokens] to the cache, and returns the last position's logits,
  /// [batch, 1, vocabulary]. The next call may overwrite them.
  virtual at::Tensor step(const at::Tensor& input_ids, const models::Context& context) = 0;

  [[nodiscard]] virtual Calls calls() const { return {}; }

  /// What each router chose in the last call, as indices [batch × tokens, ...]. The next call may
  /// overwrite them.
  [[nodiscard]] virtual std::vector<at::Tensor> chosen_experts() const { return {}; }
};

using BackendFactory = std::function<std::unique_ptr<Backend>(const protocol::Load&, at::Device)>;

/// The backend that the request names.
std::unique_ptr<Backend> make_backend(const protocol::Load& request, at::Device device);

// One for each backend.
std::unique_ptr<Backend> make_eager(const protocol::Load& request, at::Device device);
std::unique_ptr<Backend> make_aot_inductor(const protocol::Load& request, at::Device device);

}  // namespace torchgauge::worker
