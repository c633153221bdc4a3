#include <ATen/ops/tensor.h>

#include <deque>
#include <unordered_map>

#include "harness/worker/backend.hpp"
#include "harness/worker/package.hpp"
#include "models/checkpoint.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

at::Tensor written_out(const protocol::Constant& constant) {
  return at::tensor(constant.values, at::kDouble)
      .to(models::scalar_type(constant.dtype))
      .view(constant.shape);
}

class AotInductor : public Backend {
 public:
  AotInductor(const protocol::Load& request, at::Device device)
      : cache_shapes_(request.packages.back().cache),
        state_shapes_(request.packages.back().state),
        first_decoder_(request.features ? 1 : 0) {
    models::Checkpoint checkpoint(request.model.checkpoint.value_or(""), device);
    // All graphs share one copy of the weights. Compiled code does not check its inputs' dtypes.
    for (const auto& [name, shape, dtype] : request.packages.at(0).weights)
      weights_.push_back(
          checkpoint.get_as({.name = name, .shape = shape}, models::scalar_type(dtype)));
    for (const protocol::Package& package : request.packages) {
      graphs_.emplace_back(package, device);
      if (!package.constants.empty()) give_constants(package, checkpoint, device);
    }
  }

  [[nodiscard]] std::vector<protocol::CacheShape> cache_shapes() const override {
    return cache_shapes_;
  }
  [[nodiscard]] std::vector<protocol::TensorShape> state_shapes() const override {
    return state_shapes_;
  }

  std::vector<models::LayerCache> encode(const models::NamedTensors& inputs) override {
    std::vector<at::Tensor> by_name;
    for (const auto& [name, tensor] : inputs) by_name.push_back(tensor);
    const std::vector<at::Tensor> outputs = run(graphs_.front(), by_name);
    std::vector<models::LayerCache> encoded;
    for (std::size_t i = 0; i < outputs.size(); i += 2)
      encoded.push_back({.keys = outputs[i], .values = outputs.at(i + 1)});
    return encoded;
  }

  at::Tensor forward(const at::Tensor& input_ids, const models::Context& context) override {
    return decode(graphs_.back(), {input_ids}, context);
  }

  at::Tensor step(const at::Tensor& input_ids, const models::Context& context) override {
    return decode(context.position.start == 0 ? graphs_.at(first_decoder_) : graphs_.back(),
                  {input_ids, context.position.indices(input_ids.size(1), input_ids.options())},
                  context);
  }

  [[nodiscard]] Calls calls() const override { return {.compiled = calls_}; }
  [[nodiscard]] std::vector<at::Tensor> chosen_experts() const override { return experts_; }

 private:
  /// For the last graph, if it was compiled without them. It keeps no copy.
  void give_constants(const protocol::Package& package, models::Checkpoint& checkpoint,
                      at::Device device) {
    std::unordered_map<std::string, at::Tensor> given;
    for (const std::string& name : graphs_.back().whole().get_constant_fqns()) {
      const auto constant = std::ranges::find(package.constants, name, &protocol::Constant::name);
      if (constant == package.constants.end())
        throw Error("the package needs the constant \"{}\"; run it without offload_to_cpu", name);
      const std::optional<std::string>& weight = constant->weight;
      at::Tensor& kept = constants_[weight.value_or(package.path + name)];
      if (!kept.defined()) {
        kept = weight ? checkpoint.get({.name = *weight, .shape = constant->shape})
                      : written_out(*constant).to(device);
      }
      given[name] = kept;
    }
    graphs_.back().whole().load_constants(given, /*use_inactive=*/false, /*check_full_update=*/true,
                                          /*user_managed=*/true);
  }

  std::vector<at::Tensor> run(LoadedPackage& graph, std::vector<at::Tensor> inputs) {
    inputs.insert(inputs.end(), weights_.begin(), weights_.end());
    return graph.run(std::move(inputs));
  }

  at::Tensor decode(LoadedPackage& graph, std::vector<at::Tensor> inputs,
                    const models::Context& context) {
    for (const auto layers : {context.cache, context.encoded}) {
      for (const auto& [keys, values] : layers) inputs.insert(inputs.end(), {keys, values});
    }
    inputs.insert(inputs.end(), context.state.begin(), context.state.end());
    ++calls_;
    const std::vector<at::Tensor> outputs = run(graph, std::move(inputs));
    at::Tensor logits = outputs.at(0);
    experts_.assign(outputs.begin() + 1, outputs.end());
    return logits;
  }

  std::vector<protocol::CacheShape> cache_shapes_;
  std::vector<protocol::TensorShape> state_shapes_;
  std::size_t first_decoder_;
  std::vector<at::Tensor> weights_;
  std::map<std::string, at::Tensor> constants_;
  std::deque<LoadedPackage> graphs_;
  std::int64_t calls_ = 0;
  std::vector<at::Tensor> experts_;
};

}  // namespace

std::unique_ptr<Backend> make_aot_inductor(const protocol::Load& request, at::Device device) {
  return std::make_unique<AotInductor>(request, device);
}

}  // namespace torchgauge::worker
