#include "harness/worker/backend.hpp"
#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

class Eager : public Backend {
 public:
  explicit Eager(std::unique_ptr<models::Model> model) : model_(std::move(model)) {}

  [[nodiscard]] std::vector<protocol::CacheShape> cache_shapes() const override {
    std::vector<protocol::CacheShape> shapes;
    for (const protocol::AttentionLayer& layer : model_->anatomy().attention) {
      if (!layer.encoded) shapes.push_back(layer.cache);
    }
    return shapes;
  }

  std::vector<models::LayerCache> encode(const at::Tensor& features) override {
    return model_->encode(features);
  }

  at::Tensor forward(const at::Tensor& input_ids, const models::Context& context) override {
    return model_->head()(model_->hidden_states(input_ids, context));
  }

  at::Tensor step(const at::Tensor& input_ids, const models::Context& context) override {
    return model_->head()(model_->hidden_states(input_ids, context).select(1, -1)).unsqueeze(1);
  }

 private:
  std::unique_ptr<models::Model> model_;
};

}  // namespace

std::unique_ptr<Backend> make_eager(const protocol::Load& request, at::Device device) {
  models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
  return std::make_unique<Eager>(
      models::build_model(request.model, checkpoint,
                          {.device = device, .type = models::scalar_type(request.model.dtype)}));
}

}  // namespace torchgauge::worker
