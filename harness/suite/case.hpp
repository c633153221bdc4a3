#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/base/system.hpp"
#include "harness/results/series.hpp"

namespace torchgauge {

struct BackendKind {
  std::string_view name;
  bool runs_packages;  ///< Compiled ahead of time, by AOTInductor.
};

inline constexpr std::array<BackendKind, 2> kBackends{{
    {.name = "eager", .runs_packages = false},
    {.name = "aot_inductor", .runs_packages = true},
}};

/// Throws an InputError for an unknown name.
const BackendKind& find_backend(std::string_view name);

enum class Shapes : std::uint8_t { kDynamic, kStatic };
constexpr std::array<std::string_view, 2> names_of(Shapes) { return {"dynamic", "static"}; }

struct ModelSource {
  /// A Hub id or an absolute folder. Empty when the suite's `config` is the whole model.
  std::string location;
  std::optional<std::string> revision;

  [[nodiscard]] bool is_folder() const { return location.starts_with('/'); }
  bool operator==(const ModelSource&) const = default;
};

/// When to stop sampling.
struct SamplingBudget {
  double precision_percent = 0;
  Seconds max_time{};
  std::int64_t min_launches = 0;
  bool operator==(const SamplingBudget&) const = default;
};

/// One planned row of results.
struct Case {
  Series series;
  ModelSource source;
  std::string config_place;  ///< Where `series.config` was written.
  Shapes shapes = Shapes::kDynamic;
  std::int64_t seed = 0;
  SamplingBudget budget;
  Seconds timeout{};
  std::optional<std::string> skip_reason;
  std::optional<std::string> baseline_skip_reason;

  bool operator==(const Case&) const = default;
};

/// The same work on another backend, with the options that this backend has.
Case with_backend(Case spec, std::string_view backend);

/// Whether two cases differ in their backend alone, and so can be sampled side by side.
bool same_workload(const Case& first, const Case& second);

}  // namespace torchgauge
