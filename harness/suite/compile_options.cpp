#include "harness/suite/compile_options.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/results/series.hpp"

namespace torchgauge {
namespace {

constexpr std::array kSwitches{std::pair("dynamic_shapes", &CompileOptions::dynamic_shapes),
                               std::pair("dynamic_batch_only", &CompileOptions::dynamic_batch_only),
                               std::pair("fullgraph", &CompileOptions::fullgraph),
                               std::pair("compiled_autograd", &CompileOptions::compiled_autograd),
                               std::pair("cpp_wrapper", &CompileOptions::cpp_wrapper),
                               std::pair("max_autotune", &CompileOptions::max_autotune),
                               std::pair("cudagraphs", &CompileOptions::cudagraphs),
                               std::pair("offload_to_cpu", &CompileOptions::offload_to_cpu),
                               std::pair("regional", &CompileOptions::regional)};

template <typename Trait>
bool any_has(const std::set<std::string>& backends, Trait BackendKind::* trait, Trait value) {
  return std::ranges::any_of(
      backends, [&](const std::string& name) { return kind_of(name).*trait == value; });
}

}  // namespace

CompileOptions CompileOptions::for_backends(const std::set<std::string>& backends) const {
  const bool ahead = any_has(backends, &BackendKind::compiles, Compiles::kAheadOfTime);
  const bool traced = any_has(backends, &BackendKind::compiles, Compiles::kJustInTime);
  const bool through_inductor = ahead || (traced && compiler == Compiler::kInductor);
  CompileOptions kept{.quantize = quantize, .attention = attention};
  if (traced) kept.compiler = compiler;
  const bool through_dynamo = traced && compiler != Compiler::kExport;
  if (through_dynamo) {
    // PyTorch's harness is given both, for the batch alone.
    kept.dynamic_shapes = dynamic_shapes && !dynamic_batch_only;
    kept.dynamic_batch_only = dynamic_batch_only;
    kept.fullgraph = fullgraph;
    kept.compiled_autograd = compiled_autograd;
  }
  if (ahead || through_dynamo) kept.regional = regional;
  if (through_inductor || any_has(backends, &BackendKind::host, Host::kCpp))
    kept.cudagraphs = cudagraphs;
  if (through_inductor) {
    // One setting has one identity, whichever way it was spelt.
    kept.inductor_configs = inductor_configs;
    const auto lifted = [&](const char* name) {
      return inductor_configs.value(name, Json()) == true && kept.inductor_configs.erase(name) > 0;
    };
    kept.max_autotune = lifted("max_autotune") || max_autotune;
    kept.freezing = lifted("freezing") || freezing;
    if (traced && compiler == Compiler::kInductor) {
      kept.cpp_wrapper = lifted("cpp_wrapper") || cpp_wrapper;
      kept.mode = mode;
    }
  }
  if (ahead) {
    kept.shapes = attention == "flex" ? Shapes::kStatic : shapes;  // Its mask has a fixed size.
    kept.weights_as = kept.freezing ? WeightsAs::kConstants : weights_as;
  }
  if (kept.weights_as == WeightsAs::kConstants || any_has(backends, &BackendKind::offloads, true))
    kept.offload_to_cpu = offload_to_cpu;
  return kept;
}

Json CompileOptions::inductor_settings() const {
  Json settings = inductor_configs;
  if (max_autotune) settings["max_autotune"] = true;
  if (freezing) settings["freezing"] = true;
  if (cpp_wrapper) settings["cpp_wrapper"] = true;
  return settings;
}

protocol::DynamoOptions CompileOptions::dynamo_options() const {
  protocol::DynamoOptions options{.mode = std::string(name_of(mode)),
                                  .fullgraph = fullgraph,
                                  .compiled_autograd = compiled_autograd,
                                  .regional = regional};
  if (dynamic_shapes) options.dynamic = protocol::Dynamic::kAll;
  if (dynamic_batch_only) options.dynamic = protocol::Dynamic::kBatch;
  return options;
}

std::map<std::string, std::string> CompileOptions::record(
    const std::set<std::string>& backends) const {
  std::map<std::string, std::string> options;
  if (any_has(backends, &BackendKind::compiles, Compiles::kAheadOfTime)) {
    options["shapes"] = name_of(shapes);
    options["weights_as"] = name_of(weights_as);
  }
  if (any_has(backends, &BackendKind::compiles, Compiles::kJustInTime))
    options["compiler"] = name_of(compiler);
  if (quantize != Quantize::kNone) options["quantize"] = name_of(quantize);
  if (attention) options["attention"] = *attention;
  if (mode != CompileMode::kDefault) options["compile_mode"] = name_of(mode);
  if (freezing) options["freezing"] = "true";
  for (const auto& [name, is_set] : kSwitches) {
    if (this->*is_set) options[name] = "true";
  }
  if (!inductor_configs.empty()) options["inductor_configs"] = dump_json(inductor_configs);
  return options;
}

std::string CompileOptions::describe() const {
  std::vector<std::string> parts;
  if (quantize != Quantize::kNone) parts.emplace_back(name_of(quantize));
  if (attention) parts.push_back("attention_" + *attention);
  if (compiler != Compiler::kInductor)
    parts.push_back(
        fmt::format("{}{}", compiler == Compiler::kExport ? "" : "dynamo_", name_of(compiler)));
  if (shapes == Shapes::kStatic) parts.emplace_back(name_of(shapes));
  if (freezing || weights_as == WeightsAs::kConstants)
    parts.emplace_back(freezing ? "freezing" : name_of(weights_as));
  if (mode != CompileMode::kDefault) parts.emplace_back(name_of(mode));
  for (const auto& [name, is_set] : kSwitches) {
    if (this->*is_set) parts.emplace_back(name);
  }
  if (!inductor_configs.empty())
    parts.push_back(fmt::format("configs_{:.6}", digest(dump_json(inductor_configs))));
  return parts.empty() ? Series{}.variant : fmt::format("{}", fmt::join(parts, "+"));
}

}  // namespace torchgauge
