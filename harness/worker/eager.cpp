#include "harness/worker/backend.hpp"
#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

class Eager : public Backend {
 public:
  Eager(const protocol::Load& request, at::Device device) {
    const auto choose = [this](const at::Tensor& scores, std::int64_t count) {
      auto chosen = models::top_k(scores, count);
      experts_.push_back(std::get<1>(chosen));
      return chosen;
    };
    models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
    model_ = models::build_model(request.model, checkpoint,
                                 {.device = device,
                                  .type = models::scalar_type(request.model.dtype),
                                  .choose_experts = choose});
  }

  [[nodiscard]] std::vector<protocol::CacheShape> cache_shapes() const override {
    std::vector<protocol::CacheShape> shapes;
    for (const protocol::AttentionLayer& layer : model_->model_shape().attention) {
      if (!layer.encoded) shapes.push_back(layer.cache);
    }
    return shapes;
  }

  std::vector<models::LayerCache> encode(const models::NamedTensors& inputs) override {
    return model_->encode(inputs);
  }

  at::Tensor forward(const at::Tensor& input_ids, const models::Context& context) override {
    experts_.clear();
    return model_->head()(model_->hidden_states(input_ids, context));
  }

  at::Tensor step(const at::Tensor& input_ids, const models::Context& context) override {
    experts_.clear();
    return model_->head()(model_->hidden_states(input_ids, context).select(1, -1)).unsqueeze(1);
  }

  [[nodiscard]] std::vector<at::Tensor> chosen_experts() const override { return experts_; }

 private:
  std::vector<at::Tensor> experts_;
  std::unique_ptr<models::Model> model_;
};

}  // namespace

std::unique_ptr<Backend> make_eager(const protocol::Load& request, at::Device device) {
  return std::make_unique<Eager>(request, device);
}

}  // namespace torchgauge::worker
