#include "models/context.hpp"

#include <ATen/ops/arange.h>

namespace torchgauge::models {

at::Tensor Position::indices(std::int64_t tokens, at::TensorOptions options) const {
  return on_device.defined() ? on_device.to(options) : at::arange(start, start + tokens, options);
}

at::Tensor Position::rows_of(const at::Tensor& table, std::int64_t tokens) const {
  return on_device.defined() ? table.index_select(0, on_device) : table.narrow(0, start, tokens);
}

std::vector<at::Tensor> copies_of(std::span<const at::Tensor> state) {
  std::vector<at::Tensor> copies;
  copies.reserve(state.size());
  for (const at::Tensor& tensor : state) copies.push_back(tensor.clone());
  return copies;
}

void restore(std::span<const at::Tensor> state, std::span<const at::Tensor> copies) {
  for (std::size_t i = 0; i < state.size(); ++i) state[i].copy_(copies[i]);
}

}  // namespace torchgauge::models
