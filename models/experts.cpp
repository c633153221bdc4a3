#include "models/experts.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/_grouped_mm.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/searchsorted.h>

#include <cmath>

namespace torchgauge::models {
namespace {

/// The rows are sorted by expert, and `ends` [experts] says where each expert's rows end.
at::Tensor grouped_product(const at::Tensor& rows, const at::Tensor& weight,
                           const at::Tensor& ends) {
  const auto aligned = [&](std::int64_t size) { return size * weight.element_size() % 16 == 0; };
  if (rows.scalar_type() == weight.scalar_type() && aligned(weight.size(1)) &&
      aligned(weight.size(2))) {
    return at::_grouped_mm(rows, weight, ends);
  }
  const at::Tensor on_host = ends.cpu();
  std::vector<at::Tensor> pieces;
  for (std::int64_t expert = 0, first = 0; expert < weight.size(0); ++expert) {
    const auto end = on_host[expert].item<std::int64_t>();
    if (end > first)
      pieces.push_back(Linear{.weight = weight[expert].t()}(rows.slice(0, first, end)));
    first = end;
  }
  return at::cat(pieces);
}

}  // namespace

ExpertLinear ExpertLinear::load(const Weights& weights, const std::string& name,
                                std::int64_t experts, std::int64_t inputs, std::int64_t outputs) {
  return {.weight = weights.tensor(name, {experts, inputs, outputs}, 1 / std::sqrt(inputs)),
          .bias = weights.tensor(name + "_bias", {experts, outputs}, 0.1)};
}

at::Tensor mix_experts(const at::Tensor& x, const Routing& routing, const ExpertLinear& up,
                       const std::function<at::Tensor(const at::Tensor&)>& activation,
                       const ExpertLinear& down) {
  const std::int64_t count = routing.experts.size(1);
  const at::Tensor order = routing.experts.flatten().argsort(/*stable=*/true, 0);
  const at::Tensor experts = routing.experts.flatten().index_select(0, order);
  const at::Tensor ends = at::searchsorted(experts, at::arange(up.weight.size(0), order.options()),
                                           /*out_int32=*/true, /*right=*/true);
  const auto through = [&](const ExpertLinear& layer, const at::Tensor& rows) {
    return grouped_product(rows, layer.weight, ends).add_(layer.bias.index_select(0, experts));
  };
  const at::Tensor outputs =
      through(down, activation(through(up, x.index_select(0, order.floor_divide(count)))));
  // Gathered and summed, because adding in place would leave the order to the GPU.
  return outputs.index_select(0, order.argsort())
      .view({x.size(0), count, -1})
      .mul_(routing.shares.unsqueeze(2))
      .sum(1);
}

}  // namespace torchgauge::models
