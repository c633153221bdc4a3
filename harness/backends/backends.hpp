#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/results/series.hpp"

namespace torchgauge {

enum class Host : std::uint8_t { kCpp, kPython, kOwnTool, kExecutable };
/// Ahead of time and just in time are Inductor's. Elsewhere is ahead of time by another compiler.
enum class Compiles : std::uint8_t { kNever, kAheadOfTime, kJustInTime, kElsewhere };

/// What a graph is compiled to. `xla` is the StableHLO module, compiled for this CPU.
enum class Target : std::uint8_t { kAoti, kStablehlo, kXla, kExecutorch, kTensorrt };
constexpr std::array<std::string_view, 5> names_of(Target) {
  return {"aoti", "stablehlo", "xla", "executorch", "tensorrt"};
}
inline std::string suffix_of(Target target) {
  return std::array{".pt2", ".mlir", ".xla", ".pte", ".pt2"}.at(static_cast<std::size_t>(target));
}

struct BackendKind {
  std::string_view name;
  Host host = Host::kExecutable;
  Compiles compiles = Compiles::kNever;
  Target target = Target::kAoti;  ///< If it compiles ahead of time.
  std::optional<Device> only_on;
  std::vector<Mode> only_modes;  ///< Empty for all that its host has.
  bool autocasts = false;
  bool changes_models = false;     ///< It takes `quantize` and `attention`.
  bool holds_weights = false;      ///< Each of its programs has a copy.
  bool offloads = false;           ///< It takes `offload_to_cpu` with no other option.
  bool has_own_allocator = false;  ///< torch does not see its device memory.
  /// The optional Python modules that it needs, and the pip requirements that have them. `{}` is
  /// torch's minor version, less `release_lag`.
  std::vector<std::string> modules;
  std::string_view requirements;
  std::int64_t release_lag = 0;
};

const std::vector<BackendKind>& built_in_backends();

inline constexpr std::string_view kEager = "eager";
inline constexpr std::string_view kTorchCompile = "inductor";
inline constexpr std::string_view kTransformers = "transformers";

/// The command of each backend that a suite adds.
using Executables = std::map<std::string, std::vector<std::string>>;

std::vector<std::string> backend_names(const Executables& executables);

/// The name that `word` spells. Throws an InputError for an unknown one.
std::string find_backend(std::string_view word, const Executables& executables);

/// A name that is not built in is an executable's. So is an optional backend's that a suite takes
/// for one of its own.
const BackendKind& kind_of(std::string_view backend, const Executables& executables = {});

}  // namespace torchgauge
