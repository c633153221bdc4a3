#pragma once

#include <torch/csrc/inductor/aoti_package/model_package_loader.h>

#include <map>

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {

/// An AOTInductor package, which is one whole graph or the regions of one.
class LoadedPackage {
 public:
  LoadedPackage(const protocol::Package& package, at::Device device);

  /// The logits, and then what each router chose.
  std::vector<at::Tensor> run(std::vector<at::Tensor> arguments);
  /// Of a package that has no regions.
  torch::inductor::AOTIModelPackageLoader& whole() { return models_.begin()->second; }

 private:
  std::map<std::string, torch::inductor::AOTIModelPackageLoader> models_;
  std::vector<protocol::RegionCall> calls_;
};

}  // namespace torchgauge::worker
