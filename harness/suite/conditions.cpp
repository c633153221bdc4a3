#include "harness/suite/conditions.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

/// Whatever its backend.
bool applies(const Conditional& rule, const Case& spec) {
  return std::ranges::all_of(rule.conditions, [&](const auto& condition) {
    const Key& key = key_named(condition.first);
    return condition.first == "backend" ||
           std::ranges::any_of(condition.second, [&](const Value& value) {
             const std::string text = lower_case(value.text);
             if (key.name != "device") return text == key.get(spec);
             // With no index, it names every GPU of its kind.
             const std::string_view kind = name_of(spec.series.device);
             return text == kind || text == fmt::format("{}:{}", kind, spec.device_index);
           });
  });
}

}  // namespace

std::map<std::string, std::string> skipped_backends(std::span<const Conditional> skips,
                                                    const Case& spec) {
  std::map<std::string, std::string> reasons;
  for (const Conditional& skip : skips) {
    std::vector<std::string> backends;
    if (skip.conditions.contains("backend")) {
      for (Case named = spec; const Value& value : skip.conditions.at("backend")) {
        apply(key_named("backend"), value, named);
        backends.push_back(named.series.backend);
      }
    } else {
      backends = backend_names(spec.executables);
    }
    if (!applies(skip, spec)) continue;
    for (const std::string& backend : backends) reasons.emplace(backend, skip.value.text);
  }
  return reasons;
}

void choose_tolerance(std::span<const Conditional> tolerances, Case& spec) {
  const auto first =
      std::ranges::find_if(tolerances, [&](const Conditional& one) { return applies(one, spec); });
  if (first != tolerances.end()) apply(key_named("tolerance"), first->value, spec);
}

}  // namespace torchgauge
