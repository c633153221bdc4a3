// Time per token as the worker reports it, against a bare loop around the same package, on the CPU.
// Reads a `load` request on standard input, and takes the number of seconds to measure for.

#include <ATen/ops/arange.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>
#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <iostream>

#include "harness/base/system.hpp"
#include "harness/results/run_json.hpp"
#include "harness/worker/measure.hpp"
#include "models/checkpoint.hpp"
#include "models/tensors.hpp"

namespace torchgauge {
namespace {

using torch::inductor::AOTIModelPackageLoader;

Seconds in_package{};

}  // namespace

// The linker sends the worker's calls of `boxed_run` here, to clock them without a hook in the
// product.
std::vector<at::Tensor> real_run(AOTIModelPackageLoader* package, std::vector<at::Tensor>&& inputs,
                                 void* stream) asm("__real_" BOXED_RUN);
// NOLINTNEXTLINE(misc-use-internal-linkage): the linker must see it.
std::vector<at::Tensor> clocked_run(AOTIModelPackageLoader* package,
                                    std::vector<at::Tensor>&& inputs,
                                    void* stream) asm("__wrap_" BOXED_RUN);

std::vector<at::Tensor> clocked_run(AOTIModelPackageLoader* package,
                                    std::vector<at::Tensor>&& inputs, void* stream) {
  const Stopwatch stopwatch;
  std::vector<at::Tensor> outputs = real_run(package, std::move(inputs), stream);
  in_package += stopwatch.elapsed();
  return outputs;
}

namespace {

/// The least that generating with a package takes. It shares none of the worker's code but the
/// checkpoint reader.
class BareLoop {
 public:
  explicit BareLoop(const protocol::Load& load)
      : package_(load.packages.at(0).path, "model", true),
        prompt_(at::tensor(load.input_ids.at(0), at::kLong).unsqueeze(0)),
        length_(prompt_.size(1) + load.new_tokens - 1) {
    for (const protocol::CacheShape& layer : load.packages.at(0).cache) {
      for (const std::int64_t size : {layer.key_size, layer.value_size}) {
        inputs_.push_back(
            at::zeros({1, layer.heads, length_, size}, models::scalar_type(load.model.dtype)));
      }
    }
    models::Checkpoint checkpoint(load.model.checkpoint.value_or(""), at::kCPU);
    for (const auto& [name, shape, dtype] : load.packages.at(0).weights)
      inputs_.push_back(checkpoint.get({.name = name, .shape = shape}));
  }

  double generate_ms() {
    const Stopwatch stopwatch;
    inputs_[0] = prompt_;
    inputs_[1] = at::arange(prompt_.size(1));
    inputs_[0] = package_.run(inputs_)[0].argmax(-1);
    inputs_[1] = at::zeros({1}, at::kLong);
    for (std::int64_t position = prompt_.size(1); position < length_; ++position) {
      *inputs_[1].data_ptr<std::int64_t>() = position;
      inputs_[0] = package_.run(inputs_)[0].argmax(-1);
    }
    return 1000 * stopwatch.elapsed().count();
  }

  [[nodiscard]] const at::Tensor& last_token() const { return inputs_[0]; }

 private:
  AOTIModelPackageLoader package_;
  at::Tensor prompt_;
  std::int64_t length_;
  std::vector<at::Tensor> inputs_{2};
};

Json measure(const protocol::Load& load, Seconds duration) {
  const c10::InferenceMode inference;
  const at::Device device = worker::prepare_device(Device::kCpu, load.threads, load.numerics);
  worker::LoadedTask task(load, device, worker::make_backend(load, device));
  BareLoop bare(load);
  const auto tokens = static_cast<double>(load.new_tokens);
  std::vector<double> outside_ms;
  const auto harness_ms = [&] {
    in_package = {};
    const double latency_ms = worker::take_sample(task, {}).latency_ms;
    outside_ms.push_back((latency_ms - (1000 * in_package.count())) / tokens);
    return latency_ms;
  };
  bare.generate_ms();
  if (!task.run().tokens.slice(1, -1).equal(bare.last_token()))
    throw Error("the two loops chose different tokens");

  // A block is eight pairs in alternating order, and stands in for a launch.
  std::vector<std::vector<double>> ratios;
  std::vector<double> bare_tpot_ms;
  for (const Stopwatch elapsed; elapsed.elapsed() < duration;) {
    std::vector<double>& block = ratios.emplace_back();
    for (int pair = 0; pair < 8; ++pair) {
      const double before = pair % 2 == 0 ? harness_ms() : 0;
      const double bare_ms = bare.generate_ms();
      block.push_back((pair % 2 == 0 ? before : harness_ms()) / bare_ms);
      bare_tpot_ms.push_back(bare_ms / tokens);
    }
  }
  return {{"ratio", across_launches(ratios)},
          {"outside_package_ms", median(outside_ms)},
          {"pairs", bare_tpot_ms.size()},
          {"bare_tpot_ms", median(bare_tpot_ms)}};
}

}  // namespace
}  // namespace torchgauge

int main(int argc, char** argv) try {
  using namespace torchgauge;
  const Seconds duration(parse_number(argc > 1 ? argv[1] : "").value_or(60));
  std::cout << measure(Json::parse(std::cin), duration) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
