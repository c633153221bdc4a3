#include "harness/suite/compile_options.hpp"

#include <fmt/ranges.h>

#include "harness/base/digest.hpp"
#include "harness/results/series.hpp"

namespace torchgauge {

CompileOptions CompileOptions::for_kinds(const std::set<Compiles>& kinds) const {
  const bool ahead = kinds.contains(Compiles::kAheadOfTime);
  const bool traced = kinds.contains(Compiles::kJustInTime);
  CompileOptions kept;
  if (traced) kept.compiler = compiler;
  if (ahead || (traced && compiler == Compiler::kInductor)) {
    // One setting has one identity, whichever way it was spelt.
    kept.inductor_configs = inductor_configs;
    const auto lifted = [&](const char* name) {
      return inductor_configs.value(name, Json()) == true && kept.inductor_configs.erase(name) > 0;
    };
    kept.max_autotune = lifted("max_autotune") || max_autotune;
    kept.freezing = lifted("freezing") || freezing;
  }
  if (ahead) {
    kept.shapes = shapes;
    kept.weights_as = kept.freezing ? WeightsAs::kConstants : weights_as;
  }
  return kept;
}

Json CompileOptions::inductor_settings() const {
  Json settings = inductor_configs;
  if (max_autotune) settings["max_autotune"] = true;
  if (freezing) settings["freezing"] = true;
  return settings;
}

std::map<std::string, std::string> CompileOptions::record(const std::set<Compiles>& kinds) const {
  std::map<std::string, std::string> options;
  if (kinds.contains(Compiles::kAheadOfTime)) {
    options["shapes"] = name_of(shapes);
    options["weights_as"] = name_of(weights_as);
  }
  if (kinds.contains(Compiles::kJustInTime)) options["compiler"] = name_of(compiler);
  if (max_autotune) options["max_autotune"] = "true";
  if (freezing) options["freezing"] = "true";
  if (!inductor_configs.empty()) options["inductor_configs"] = dump_json(inductor_configs);
  return options;
}

std::string CompileOptions::describe() const {
  std::vector<std::string> parts;
  if (compiler != Compiler::kInductor) parts.push_back(fmt::format("dynamo_{}", name_of(compiler)));
  if (shapes == Shapes::kStatic) parts.emplace_back(name_of(shapes));
  if (freezing || weights_as == WeightsAs::kConstants)
    parts.emplace_back(freezing ? "freezing" : name_of(weights_as));
  if (max_autotune) parts.emplace_back("max_autotune");
  if (!inductor_configs.empty())
    parts.push_back(fmt::format("configs_{:.6}", digest(dump_json(inductor_configs))));
  return parts.empty() ? Series{}.variant : fmt::format("{}", fmt::join(parts, "+"));
}

}  // namespace torchgauge
