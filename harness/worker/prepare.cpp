#include "harness/worker/prepare.hpp"

#include "models/checkpoint.hpp"
#include "models/model.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {

protocol::ReadConfig::Reply read_config(const protocol::ReadConfig& request) {
  try {
    return {.unread_keys = models::unread_keys(request.model)};
  } catch (const InputError& error) {
    return {.obstacle = error.what()};
  }
}

protocol::Inspect::Reply inspect(const protocol::Inspect& request) {
  models::WeightList wanted;
  protocol::Inspect::Reply reply{.dimensions =
                                     models::build_model(request.model, wanted, {})->dimensions()};
  if (request.model.checkpoint) {
    const models::Checkpoint checkpoint(*request.model.checkpoint, at::kCPU, wanted);
    checkpoint.validate(wanted);
    reply.untied = checkpoint.unties(wanted);
    reply.mappable = checkpoint.mappable_as(wanted, models::scalar_type(request.model.dtype));
  }
  return reply;
}

protocol::ModelShape describe(const protocol::Describe& request) {
  models::WeightList wanted;
  protocol::ModelShape model_shape = models::build_model(request.model, wanted, {})->model_shape();
  model_shape.parameters = wanted.parameters;
  return model_shape;
}

void write_weights(const protocol::WriteWeights& request) {
  models::WeightList wanted;
  models::build_model(request.model, wanted, {});
  std::map<std::string, TensorLayout> layouts;
  for (const models::WeightSpec& spec : wanted.specs) {
    layouts[spec.name] = models::layout_of(models::scalar_type(request.model.dtype), spec.shape);
  }
  const Safetensors output = Safetensors::create(request.output, layouts);

  std::optional<models::Checkpoint> original;
  if (request.model.checkpoint) original.emplace(*request.model.checkpoint, at::kCPU, wanted);
  for (const models::WeightSpec& spec : wanted.specs) {
    const at::Tensor tensor = models::mapped_tensor(output, spec.name);
    if (original) {
      tensor.copy_(original->get(spec));
    } else {
      models::fill_random(tensor, spec, static_cast<std::uint64_t>(request.seed));
    }
  }
  // Also keeps the kernel's write-back out of the samples that follow.
  output.mapping()->flush();
}

}  // namespace torchgauge::worker
