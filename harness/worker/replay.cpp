#include "harness/worker/replay.hpp"

#include <ATen/ops/full.h>

namespace torchgauge::worker {
namespace {

/// A recording holds addresses, so all that it reads and writes is kept here, or is the cache.
class Replayed : public Backend {
 public:
  Replayed(std::unique_ptr<Backend> inner, Recorder recorder)
      : inner_(std::move(inner)), recorder_(std::move(recorder)) {}

  [[nodiscard]] std::vector<protocol::CacheShape> cache_shapes() const override {
    return inner_->cache_shapes();
  }
  [[nodiscard]] std::vector<protocol::TensorShape> state_shapes() const override {
    return inner_->state_shapes();
  }

  std::vector<models::LayerCache> encode(const models::NamedTensors& inputs) override {
    const std::vector<models::LayerCache> fresh = inner_->encode(inputs);
    if (encoded_.empty()) return encoded_ = fresh;
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      encoded_[i].keys.copy_(fresh[i].keys);
      encoded_[i].values.copy_(fresh[i].values);
    }
    return encoded_;
  }

  at::Tensor forward(const at::Tensor& input_ids, const models::Context& /*context*/) override {
    if (!replay_) record(&Backend::forward, input_ids, {.encoded = encoded_});
    return replay(input_ids);
  }

  at::Tensor step(const at::Tensor& input_ids, const models::Context& context) override {
    const std::int64_t start = context.position.start;
    if (start == 0) {
      const std::int64_t before = inner_->calls().compiled;
      at::Tensor logits = inner_->step(input_ids, context);
      calls_.compiled += inner_->calls().compiled - before;
      has_replayed_ = false;
      return logits;
    }
    if (!replay_) {
      position_ = at::full({1}, start, input_ids.options());
      record(&Backend::step, input_ids,
             {.position = {.start = start, .on_device = position_},
              .cache = context.cache,
              .encoded = encoded_,
              .state = context.state});
    }
    position_.fill_(start);
    return replay(input_ids);
  }

  [[nodiscard]] Calls calls() const override { return calls_; }

  [[nodiscard]] std::vector<at::Tensor> chosen_experts() const override {
    return has_replayed_ ? recorded_experts_ : inner_->chosen_experts();
  }

 private:
  /// The warm-up is this very step, and writes to the cache only what the replay will write again.
  /// It also advances any recurrent state, which is put back.
  void record(decltype(&Backend::step) pass, const at::Tensor& input_ids,
              const models::Context& context) {
    const std::vector<at::Tensor> state = models::copies_of(context.state);
    input_ids_ = input_ids.clone();
    replay_ = recorder_(input_ids.device(), [this, pass, context] {
      const std::int64_t before = inner_->calls().compiled;
      logits_ = std::invoke(pass, *inner_, input_ids_, context);
      recorded_experts_ = inner_->chosen_experts();
      recorded_calls_ = inner_->calls().compiled - before;
    });
    models::restore(context.state, state);
  }

  at::Tensor replay(const at::Tensor& input_ids) {
    input_ids_.copy_(input_ids);
    replay_();
    calls_.compiled += recorded_calls_;
    ++calls_.replayed;
    has_replayed_ = true;
    return logits_;
  }

  std::unique_ptr<Backend> inner_;
  Recorder recorder_;
  std::function<void()> replay_;
  at::Tensor input_ids_, position_, logits_;
  std::vector<models::LayerCache> encoded_;
  std::vector<at::Tensor> recorded_experts_;
  bool has_replayed_ = false;  ///< In the last call.
  std::int64_t recorded_calls_ = 0;
  Calls calls_;
};

}  // namespace

std::unique_ptr<Backend> with_replay(std::unique_ptr<Backend> backend, Recorder recorder) {
  return std::make_unique<Replayed>(std::move(backend), std::move(recorder));
}

}  // namespace torchgauge::worker
