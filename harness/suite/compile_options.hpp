#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/backends/backends.hpp"
#include "harness/base/json.hpp"
#include "harness/protocol/messages.hpp"

namespace torchgauge {

enum class Shapes : std::uint8_t { kDynamic, kStatic };
constexpr std::array<std::string_view, 2> names_of(Shapes) { return {"dynamic", "static"}; }

enum class WeightsAs : std::uint8_t { kInputs, kConstants };
constexpr std::array<std::string_view, 2> names_of(WeightsAs) { return {"inputs", "constants"}; }

/// What Dynamo hands its graphs to. `export` runs the graph of `torch.export` as it is.
enum class Compiler : std::uint8_t { kInductor, kDynamoEager, kAotEager, kExport };
constexpr std::array<std::string_view, 4> names_of(Compiler) {
  return {"inductor", "eager", "aot_eager", "export"};
}

/// The `mode` of `torch.compile`.
enum class CompileMode : std::uint8_t {
  kDefault,
  kReduceOverhead,
  kMaxAutotune,
  kMaxAutotuneNoCudagraphs,
  kLite
};
constexpr std::array<std::string_view, 5> names_of(CompileMode) {
  return {"default", "reduce-overhead", "max-autotune", "max-autotune-no-cudagraphs", "lite"};
}

struct CompileOptions {
  // These two change the model itself. A baseline runs without them.
  Quantize quantize = Quantize::kNone;
  std::optional<std::string> attention;

  Shapes shapes = Shapes::kDynamic;
  WeightsAs weights_as = WeightsAs::kInputs;
  Compiler compiler = Compiler::kInductor;
  CompileMode mode = CompileMode::kDefault;
  bool dynamic_shapes = false;
  bool dynamic_batch_only = false;
  bool fullgraph = false;
  bool compiled_autograd = false;
  bool cpp_wrapper = false;
  bool max_autotune = false;
  bool freezing = false;
  bool cudagraphs = false;
  bool offload_to_cpu = false;
  bool regional = false;
  Json inductor_configs = Json::object();

  [[nodiscard]] bool changes_model() const { return quantize != Quantize::kNone || attention; }
  void keep_model_plain() {
    quantize = Quantize::kNone;
    attention.reset();
  }
  /// Those that act on any of these backends, with the rest at their defaults.
  [[nodiscard]] CompileOptions for_backends(const std::set<std::string>& backends) const;
  /// Everything that is set in `torch._inductor.config`.
  [[nodiscard]] Json inductor_settings() const;
  [[nodiscard]] protocol::DynamoOptions dynamo_options() const;
  /// As a series records them.
  [[nodiscard]] std::map<std::string, std::string> record(
      const std::set<std::string>& backends) const;
  /// Such as "static+max_autotune", for a variant that the suite does not name.
  [[nodiscard]] std::string describe() const;

  bool operator==(const CompileOptions&) const = default;
};

}  // namespace torchgauge
