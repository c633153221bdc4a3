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

struct BackendKind {
  std::string_view name;
  Host host = Host::kExecutable;
  Compiles compiles = Compiles::kNever;
  std::optional<Device> only_on;
};

inline constexpr std::string_view kEager = "eager";
inline constexpr std::string_view kTransformers = "transformers";
inline constexpr std::string_view kStablehlo = "stablehlo";
inline constexpr std::string_view kExecutorch = "executorch";
inline constexpr std::string_view kTensorrt = "tensorrt";

inline constexpr std::array<BackendKind, 7> kBackends{{
    {kEager, Host::kCpp, Compiles::kNever},
    {"aot_inductor", Host::kCpp, Compiles::kAheadOfTime},
    {kTransformers, Host::kPython, Compiles::kNever},
    {"inductor", Host::kPython, Compiles::kJustInTime},
    {kStablehlo, Host::kOwnTool, Compiles::kElsewhere, Device::kCpu},
    {kExecutorch, Host::kOwnTool, Compiles::kElsewhere, Device::kCpu},
    {kTensorrt, Host::kOwnTool, Compiles::kElsewhere, Device::kCuda},
}};

/// The command of each backend that a suite adds.
using Executables = std::map<std::string, std::vector<std::string>>;

std::vector<std::string> backend_names(const Executables& executables);

/// The name that `word` spells. Throws an InputError for an unknown one.
std::string find_backend(std::string_view word, const Executables& executables);

/// A name that is not built in is an executable's. So is an optional backend's that a suite takes
/// for one of its own.
BackendKind kind_of(std::string_view backend, const Executables& executables = {});

}  // namespace torchgauge
