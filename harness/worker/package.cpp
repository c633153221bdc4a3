#include "harness/worker/package.hpp"

namespace torchgauge::worker {

LoadedPackage::LoadedPackage(const protocol::Package& package, at::Device device)
    : calls_(package.calls) {
  const auto load = [&](const std::string& name) {
    models_.try_emplace(name, package.path, name, /*run_single_threaded=*/true, /*num_runners=*/1,
                        device.index());
  };
  if (calls_.empty()) load("model");
  for (const protocol::RegionCall& call : calls_) load(call.region);
}

std::vector<at::Tensor> LoadedPackage::run(std::vector<at::Tensor> arguments) {
  if (calls_.empty()) return whole().boxed_run(std::move(arguments));
  std::vector<at::Tensor> values = std::move(arguments);
  const std::size_t hidden = values.size();
  std::vector<at::Tensor> outputs(1);
  for (const auto& [region, places] : calls_) {
    std::vector<at::Tensor> inputs;
    inputs.reserve(places.size());
    for (const std::size_t place : places) inputs.push_back(values.at(place));
    const std::vector<at::Tensor> results = models_.at(region).boxed_run(std::move(inputs));
    if (values.size() == hidden) {
      values.insert(values.end(), results.begin(), results.end());
    } else {
      values[hidden] = results.at(0);
      outputs.insert(outputs.end(), results.begin() + 1, results.end());
    }
  }
  outputs.front() = values[hidden];
  return outputs;
}

}  // namespace torchgauge::worker
