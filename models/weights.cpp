#include "models/weights.hpp"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <cmath>
#include <future>

#include "harness/base/digest.hpp"
#include "harness/base/error.hpp"

namespace torchgauge::models {

at::Tensor Weights::tensor(const std::string& name, std::vector<std::int64_t> shape,
                           double deviation) const {
  return source_->get({.name = prefix_ + name, .shape = std::move(shape), .deviation = deviation});
}

at::Tensor Weights::matrix(std::int64_t rows, std::int64_t columns) const {
  return tensor("weight", {rows, columns}, 1 / std::sqrt(columns));
}

at::Tensor Weights::gain(std::int64_t size, double mean) const {
  return source_->get(
      {.name = prefix_ + "weight", .shape = {size}, .mean = mean, .deviation = 0.1});
}

at::Tensor Weights::bias(std::int64_t size) const { return tensor("bias", {size}, 0.1); }

at::Tensor WeightList::get(const WeightSpec& spec) {
  if (std::ssize(specs) == kMaxTensors)
    throw ModelTooLarge("it describes more than {} tensors", kMaxTensors);
  // Sums of sizes, and their bytes, then fit in 64 bits.
  constexpr double kMaxParameters = 1e15;
  double entries = 1;
  for (const std::int64_t extent : spec.shape) entries *= static_cast<double>(extent);
  if (static_cast<double>(parameters) + entries > kMaxParameters)
    throw ModelTooLarge("it describes more than {:g} parameters", kMaxParameters);
  parameters += static_cast<std::int64_t>(entries);
  specs.push_back(spec);
  return {};
}

void fill_random(const at::Tensor& tensor, const WeightSpec& spec, std::uint64_t seed) {
  constexpr std::int64_t kDrawnAtOnce = 1 << 20;
  const std::vector<at::Tensor> pieces = tensor.view(-1).split(kDrawnAtOnce);
  const auto threads = static_cast<std::size_t>(at::get_num_threads());
  const auto fill_share = [&](std::size_t first) {
    const c10::InferenceMode inference;  // It is set for each thread.
    for (std::size_t index = first; index < pieces.size(); index += threads) {
      const auto generator =
          at::detail::createCPUGenerator(derive_seed(seed, fmt::format("{} {}", spec.name, index)));
      pieces[index].copy_(at::empty(pieces[index].sizes(), at::kFloat)
                              .normal_(spec.mean, spec.deviation, generator));
    }
  };
  // PyTorch draws on one thread, which would take minutes for a large model.
  std::vector<std::future<void>> shares;
  for (std::size_t first = 0; first < std::min(threads, pieces.size()); ++first) {
    shares.push_back(std::async(std::launch::async, fill_share, first));
  }
  for (std::future<void>& share : shares) share.get();
}

}  // namespace torchgauge::models
