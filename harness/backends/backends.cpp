#include "harness/backends/backends.hpp"

#include <algorithm>

#include "harness/base/names.hpp"

namespace torchgauge {

const std::vector<BackendKind>& built_in_backends() {
  static const std::vector<BackendKind> backends{
      {.name = kEager, .host = Host::kCpp},
      {.name = "aot_inductor",
       .host = Host::kCpp,
       .compiles = Compiles::kAheadOfTime,
       .autocasts = true,
       .changes_models = true},
      {.name = kTransformers, .host = Host::kPython, .autocasts = true, .changes_models = true},
      {.name = kTorchCompile,
       .host = Host::kPython,
       .compiles = Compiles::kJustInTime,
       .autocasts = true,
       .changes_models = true},
      {.name = "stablehlo",
       .host = Host::kOwnTool,
       .compiles = Compiles::kElsewhere,
       .target = Target::kXla,
       .only_on = Device::kCpu,
       .only_modes = {Mode::kForward, Mode::kGenerate},
       .modules = {"torch_mlir", "jax", "jaxlib"},
       .requirements = "torch-mlir jax"},
      {.name = "executorch",
       .host = Host::kOwnTool,
       .compiles = Compiles::kElsewhere,
       .target = Target::kExecutorch,
       .only_on = Device::kCpu,
       .only_modes = {Mode::kForward, Mode::kGenerate},
       .holds_weights = true,
       .modules = {"executorch"},
       .requirements = "'executorch==1.{}.*'",
       .release_lag = 9},
      {.name = "tensorrt",
       .host = Host::kOwnTool,
       .compiles = Compiles::kElsewhere,
       .target = Target::kTensorrt,
       .only_on = Device::kCuda,
       .only_modes = {Mode::kForward, Mode::kGenerate},
       .holds_weights = true,
       .offloads = true,
       .has_own_allocator = true,
       .modules = {"torch_tensorrt"},
       .requirements = "'torch-tensorrt==2.{}.*'"},
  };
  return backends;
}

std::vector<std::string> backend_names(const Executables& executables) {
  std::vector<std::string> names;
  for (const BackendKind& backend : built_in_backends()) names.emplace_back(backend.name);
  for (const auto& [name, command] : executables) names.push_back(name);
  return names;
}

std::string find_backend(std::string_view word, const Executables& executables) {
  const std::vector<std::string> names = backend_names(executables);
  return names.at(find_name("backend", word, {names.begin(), names.end()}));
}

const BackendKind& kind_of(std::string_view backend, const Executables& executables) {
  static const BackendKind executable;
  const auto found = std::ranges::find(built_in_backends(), backend, &BackendKind::name);
  const bool is_own =
      found == built_in_backends().end() || executables.contains(std::string(backend));
  return is_own ? executable : *found;
}

}  // namespace torchgauge
