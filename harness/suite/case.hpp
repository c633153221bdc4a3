#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "harness/base/system.hpp"
#include "harness/results/result.hpp"
#include "harness/suite/compile_options.hpp"
#include "harness/suite/device_choice.hpp"
#include "harness/tasks/tasks.hpp"

namespace torchgauge {

struct ModelSource {
  /// A Hub id or an absolute folder. Empty when the suite's `config` is the whole model.
  std::string location;
  std::optional<std::string> revision;
  std::optional<std::string> function;  ///< That builds a module. `location` is then its file.
  std::optional<std::string> model_class;
  bool trusted = false;  ///< To run the code in its repository.

  [[nodiscard]] bool is_folder() const { return location.starts_with('/'); }
  bool operator==(const ModelSource&) const = default;
};

/// When to start and stop sampling.
struct SamplingBudget {
  double precision_percent = 0;
  Seconds max_time{};
  std::int64_t min_launches = 0;
  std::optional<Seconds> warm_up;
  double max_disturbance_percent = 0;
  bool operator==(const SamplingBudget&) const = default;
};

/// What is measured of a case, beside its accuracy.
struct Measures {
  bool time = true;
  bool memory = true;
  bool limits = true;
  bool operators = true;
  bool operator==(const Measures&) const = default;
};

struct Variant {
  std::string name;
  CompileOptions options;
  std::set<std::string> backends;  ///< Empty for all.
  bool operator==(const Variant&) const = default;
};

/// What the suite asks of a case's backend. `with_backend` works out what that comes to.
struct RequestedOptions {
  CompileOptions plain;  ///< Where no variant applies.
  Json variants = Json::object();
  std::optional<Variant> variant;
  std::optional<std::string> baseline;
  bool default_backends = false;
  std::map<std::string, std::string> skips;  ///< The reason, by backend.
  bool operator==(const RequestedOptions&) const = default;
};

/// One planned row of results.
struct Case {
  Series series;
  std::int64_t device_index = 0;
  Numerics numerics;
  std::optional<Dtype> amp_dtype;
  bool only_float32 = false;
  std::optional<Dtype>
      in_place_of;  ///< The dtype that was asked for, where float32 takes its place.
  protocol::Training training;
  ModelSource source;
  std::string config_place;  ///< Where `series.config` was written.
  /// Why `eager` declines the model, once it is known to.
  std::optional<std::string> eager_obstacle;
  RequestedOptions requested;
  CompileOptions compile;
  Executables executables;
  std::string prompt;  ///< Empty for random tokens.
  std::optional<std::string> chosen_reference;
  double tolerance = kDefaultTolerance;
  std::int64_t seed = 0;
  Measures measures;
  bool explain = false;
  SamplingBudget budget;
  Seconds timeout{};
  std::optional<std::string> skip_reason;

  [[nodiscard]] DeviceChoice device() const {
    return {.kind = series.device, .index = device_index};
  }
  [[nodiscard]] const BackendKind& kind() const { return kind_of(series.backend, executables); }
  /// The options that act on the backend itself, and not on its baseline alone.
  [[nodiscard]] CompileOptions own_options() const {
    return compile.for_backends({series.backend});
  }
  /// `eager` if it has the model and can do the work, and else `transformers`.
  [[nodiscard]] std::string plain_backend() const {
    return std::string(eager_obstacle || needs_python() ? kTransformers : kEager);
  }
  /// Whether it is work that the C++ model does for no model.
  [[nodiscard]] bool needs_python() const {
    return series.mode == Mode::kTrain || series.dtype == Dtype::kAutocast || source.function;
  }
  [[nodiscard]] std::string reference() const { return chosen_reference.value_or(plain_backend()); }
  [[nodiscard]] bool is_quantized() const { return compile.quantize != Quantize::kNone; }
  /// The reference that scores its outputs. Only transformers has a quantised model.
  [[nodiscard]] std::string scorer() const {
    return is_quantized() ? std::string(kTransformers) : reference();
  }

  bool operator==(const Case&) const = default;
};

/// The same work on another backend, with the baseline, options and skip that this backend has.
Case with_backend(Case spec, const std::string& backend);

/// What the case's speedup is measured against, which may be the case itself.
Case baseline_of(Case spec);

/// The case, now that `eager` is known to decline its model.
Case declined_by_eager(Case spec, const std::string& obstacle);

/// Whether two cases differ in their backend and its options alone, and so can be sampled side by
/// side.
bool same_workload(const Case& first, const Case& second);

/// The stretches of neighbours that are one workload.
std::vector<std::span<const Case>> workloads_of(std::span<const Case> cases);

}  // namespace torchgauge
