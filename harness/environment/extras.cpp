#include "harness/environment/extras.hpp"

#include <algorithm>

namespace torchgauge {
namespace {

/// Two of them are released for one minor version of torch each.
std::string requirements(std::string_view backend, const std::string& torch) {
  constexpr std::int64_t kExecutorchLag = 9;  // 1.4 is for 2.13.
  const std::int64_t minor = release_of(torch).second;
  if (backend == kStablehlo) return "torch-mlir jax";
  if (backend == kTensorrt) return fmt::format("'torch-tensorrt==2.{}.*'", minor);
  return fmt::format("'executorch==1.{}.*'", minor - kExecutorchLag);
}

}  // namespace

std::vector<std::string> extra_modules(std::string_view backend) {
  if (backend == kStablehlo) return {"torch_mlir", "jax", "jaxlib"};
  if (backend == kTensorrt) return {"torch_tensorrt"};
  if (backend == kExecutorch) return {"executorch"};
  return {};
}

std::optional<std::string> missing_extra(const Installation& installation,
                                         std::string_view backend) {
  if (std::ranges::all_of(extra_modules(backend),
                          [&](const std::string& name) { return installation.has(name); }))
    return std::nullopt;
  // Naming torch keeps pip from replacing it.
  const std::string& torch = installation.versions().at("torch");
  return fmt::format(
      "{} is an optional extra, which is not installed; run: {} -m pip install {} torch=={}",
      backend, shell_quote(installation.python()), requirements(backend, torch),
      split(torch, '+').front());
}

}  // namespace torchgauge
