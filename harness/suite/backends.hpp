#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace torchgauge {

enum class Host : std::uint8_t { kCpp, kPython, kExecutable };
enum class Compiles : std::uint8_t { kNever, kAheadOfTime, kJustInTime };

struct BackendKind {
  std::string_view name;
  Host host = Host::kExecutable;
  Compiles compiles = Compiles::kNever;
};

inline constexpr std::string_view kEager = "eager";
inline constexpr std::string_view kTransformers = "transformers";

inline constexpr std::array<BackendKind, 4> kBackends{{
    {kEager, Host::kCpp, Compiles::kNever},
    {"aot_inductor", Host::kCpp, Compiles::kAheadOfTime},
    {kTransformers, Host::kPython, Compiles::kNever},
    {"inductor", Host::kPython, Compiles::kJustInTime},
}};

/// The command of each backend that a suite adds.
using Executables = std::map<std::string, std::vector<std::string>>;

std::vector<std::string> backend_names(const Executables& executables);

/// The name that `word` spells. Throws an InputError for an unknown one.
std::string find_backend(std::string_view word, const Executables& executables);

/// A name that is not built in is an executable's.
BackendKind kind_of(std::string_view backend);

}  // namespace torchgauge
