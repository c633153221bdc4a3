#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/backends/backends.hpp"
#include "harness/base/json.hpp"

namespace torchgauge {

enum class Shapes : std::uint8_t { kDynamic, kStatic };
constexpr std::array<std::string_view, 2> names_of(Shapes) { return {"dynamic", "static"}; }

enum class WeightsAs : std::uint8_t { kInputs, kConstants };
constexpr std::array<std::string_view, 2> names_of(WeightsAs) { return {"inputs", "constants"}; }

/// What Dynamo hands its graphs to.
enum class Compiler : std::uint8_t { kInductor, kDynamoEager, kAotEager };
constexpr std::array<std::string_view, 3> names_of(Compiler) {
  return {"inductor", "eager", "aot_eager"};
}

struct CompileOptions {
  Shapes shapes = Shapes::kDynamic;
  WeightsAs weights_as = WeightsAs::kInputs;
  Compiler compiler = Compiler::kInductor;
  bool max_autotune = false;
  bool freezing = false;
  bool cudagraphs = false;
  bool offload_to_cpu = false;
  Json inductor_configs = Json::object();

  /// Those that act on any of these backends, with the rest at their defaults.
  [[nodiscard]] CompileOptions for_backends(const std::set<std::string>& backends) const;
  /// Everything that is set in `torch._inductor.config`.
  [[nodiscard]] Json inductor_settings() const;
  /// As a series records them.
  [[nodiscard]] std::map<std::string, std::string> record(
      const std::set<std::string>& backends) const;
  /// Such as "static+max_autotune", for a variant that the suite does not name.
  [[nodiscard]] std::string describe() const;

  bool operator==(const CompileOptions&) const = default;
};

}  // namespace torchgauge
