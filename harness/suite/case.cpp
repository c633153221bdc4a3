#include "harness/suite/case.hpp"

namespace torchgauge {
namespace {

std::string default_baseline(const Case& spec, const std::string& backend) {
  if (kind_of(backend).host == Host::kPython) return std::string(kTransformers);
  return backend == kEager ? backend : spec.plain_backend();
}

bool covers(const std::optional<Variant>& variant, const std::string& backend) {
  return variant && (variant->backends.empty() || variant->backends.contains(backend));
}

/// The options as they apply to this work.
CompileOptions settled(CompileOptions options, const std::set<std::string>& backends,
                       const Series& series) {
  options = options.for_backends(backends);
  if (!task_of(series.mode).trains) options.compiled_autograd = false;
  if (series.device != Device::kCpu &&
      (options.mode == CompileMode::kReduceOverhead || options.mode == CompileMode::kMaxAutotune))
    options.cudagraphs = true;
  return options;
}

/// Those that all the backends of a workload share, with each default left out.
void record_workload_options(const Case& spec, std::map<std::string, std::string>& options) {
  if (spec.source.trusted) options["trust_remote_code"] = "true";
  if (spec.source.function) options["function"] = *spec.source.function;
  if (spec.source.model_class) options["class"] = *spec.source.model_class;
  if (spec.amp_dtype) options["amp_dtype"] = name_of(*spec.amp_dtype);
  if (spec.in_place_of) options["in_place_of"] = name_of(*spec.in_place_of);
  if (spec.training.optimizer != protocol::Optimizer::kAdam)
    options["optimizer"] = name_of(spec.training.optimizer);
  if (spec.training.activation_checkpointing) options["activation_checkpointing"] = "true";
  if (spec.numerics.tf32) options["tf32"] = "true";
  if (spec.numerics.deterministic) options["deterministic"] = "true";
  if (!spec.prompt.empty()) options["prompt"] = spec.prompt;
  if (spec.tolerance != kDefaultTolerance) options["tolerance"] = fmt::format("{}", spec.tolerance);
}

std::optional<std::string> why_the_model_cannot_change(const Case& spec) {
  const Series& series = spec.series;
  const char* option = spec.is_quantized() ? "quantize" : "attention";
  if (!spec.kind().changes_models)
    return fmt::format("{} has no {} option", series.backend, option);
  if (spec.source.function) return fmt::format("a module of your own has no {} option", option);
  if (!spec.is_quantized()) return std::nullopt;
  if (task_of(series.mode).trains) return "a quantised model does not train";
  if (series.dtype == Dtype::kAutocast) return "a quantised model does not run under amp";
  if (spec.compile.offload_to_cpu) return "offload_to_cpu takes no quantised weights";
  return std::nullopt;
}

std::optional<std::string> why_it_cannot_be_regional(const CompileOptions& own,
                                                     const BackendKind& kind) {
  if (own.freezing || own.weights_as == WeightsAs::kConstants)
    return "regional layers share their code, so the weights cannot be constants in it";
  if (own.attention == "flex" && kind.host != Host::kPython)
    return "regional layers take only tensors, and flex attention gives them a block mask";
  if (own.cudagraphs && kind.host == Host::kPython)
    return "regional layers are called from Python, so cudagraphs cannot record a step of them";
  return std::nullopt;
}

std::optional<std::string> what_it_cannot_do(const Case& spec) {
  const Series& series = spec.series;
  const BackendKind& kind = spec.kind();
  if (spec.compile.changes_model()) {
    if (auto reason = why_the_model_cannot_change(spec)) return reason;
  }
  if (spec.compile.cudagraphs && series.device == Device::kCpu) return "cudagraphs needs a GPU";
  if (kind.only_on && kind.only_on != series.device)
    return fmt::format("{} runs on {} alone", series.backend, name_of(*kind.only_on));
  const TaskKind& task = task_of(series.mode);
  if ((!kind.only_modes.empty() && std::ranges::count(kind.only_modes, series.mode) == 0) ||
      (task.trains && kind.host != Host::kPython))
    return fmt::format("{} has no {} mode", series.backend, name_of(series.mode));
  if (series.dtype == Dtype::kAutocast && !kind.autocasts)
    return fmt::format("{} has no autocast", series.backend);
  if (spec.source.function && kind.host != Host::kPython)
    return fmt::format("{} runs no module of your own", series.backend);
  if (spec.source.function && task.uses_kv_cache)
    return fmt::format("a module of your own has no {} mode", name_of(series.mode));
  const CompileOptions own = spec.own_options();
  if (auto reason = why_it_cannot_be_regional(own, kind); reason && own.regional) return reason;
  if (own.compiler == Compiler::kExport && series.mode != Mode::kForward)
    return fmt::format("the export compiler has no {} mode", name_of(series.mode));
  if (own.freezing && task.trains)
    return "freezing makes constants of the weights, which then cannot train";
  if (spec.compile.cudagraphs && kind.host == Host::kCpp && task.uses_kv_cache &&
      !task.has_new_tokens)
    return fmt::format("on {}, cudagraphs replays decode steps, and {} has none", series.backend,
                       name_of(series.mode));
  return std::nullopt;
}

}  // namespace

Case with_backend(Case spec, const std::string& backend) {
  Series& series = spec.series;
  const RequestedOptions& requested = spec.requested;
  series.backend = backend;
  series.baseline = requested.baseline.value_or(default_baseline(spec, series.backend));

  // The options of a compiled baseline shape the speedup as much as the backend's own do.
  const std::set pair{series.backend, series.baseline};
  spec.compile = settled(requested.plain, pair, series);
  series.variant = spec.compile.describe();
  if (const auto& variant = requested.variant;
      variant && covers(variant, series.backend) &&
      settled(variant->options, pair, series) != spec.compile) {
    const std::string prefix = spec.compile == CompileOptions{} ? "" : series.variant + "+";
    spec.compile = settled(variant->options, pair, series);
    series.variant = spec.compile == CompileOptions{} ? Series{}.variant : prefix + variant->name;
  }
  series.options = spec.compile.record(pair);
  if (series.device == Device::kCpu) spec.numerics.tf32 = false;
  record_workload_options(spec, series.options);

  const auto skip = requested.skips.find(series.backend);
  spec.skip_reason = skip == requested.skips.end() ? what_it_cannot_do(spec) : skip->second;
  return spec;
}

Case baseline_of(Case spec) {
  if (auto& variant = spec.requested.variant; variant && covers(variant, spec.series.backend)) {
    variant->backends.clear();
    variant->options.keep_model_plain();
  } else {
    variant.reset();
  }
  spec.requested.plain.keep_model_plain();
  const std::string baseline = spec.series.baseline;
  return with_backend(std::move(spec), baseline);
}

Case declined_by_eager(Case spec, const std::string& obstacle) {
  spec.eager_obstacle = obstacle;
  const bool stands_in = spec.requested.default_backends && spec.series.backend == kEager;
  const std::string backend = stands_in ? spec.plain_backend() : spec.series.backend;
  return with_backend(std::move(spec), backend);
}

bool same_workload(const Case& first, const Case& second) {
  Case other = second;
  other.requested = first.requested;
  return with_backend(std::move(other), first.series.backend) == first;
}

std::vector<std::span<const Case>> workloads_of(std::span<const Case> cases) {
  std::vector<std::span<const Case>> workloads;
  for (auto first = cases.begin(); first != cases.end(); first = workloads.back().end()) {
    workloads.emplace_back(first, std::find_if_not(first, cases.end(), [&](const Case& spec) {
                             return same_workload(*first, spec);
                           }));
  }
  return workloads;
}

}  // namespace torchgauge
