#include "harness/history/environment.hpp"

#include <algorithm>

namespace torchgauge {
namespace {

using Facts = std::map<std::string, std::string>;

Facts facts_of(const RunInfo& info) {
  const Machine& machine = info.machine;
  Facts facts = info.versions;
  facts.insert({{"commit", info.commit},
                {"branch", info.branch},
                {"machine", machine.name},
                {"cpu", machine.cpu},
                {"os", machine.os}});
  if (machine.cores > 0) facts["cores"] = std::to_string(machine.cores);
  // Kernels reserve a little more or less of it.
  if (machine.memory_bytes > 0)
    facts["memory"] =
        fmt::format("{:.0f} GiB", static_cast<double>(machine.memory_bytes) / (1 << 30));
  return facts;
}

Facts facts_of(const Result& result, const RunInfo& run) {
  const Series& series = result.series;
  const std::string device(name_of(series.device));
  Facts facts{{"machine", machine_of(result, run)},
              {device + " device", series.device_name},
              {"threads", std::to_string(series.threads)},
              {"seed", std::to_string(result.seed)},
              {"revision of " + series.model, result.revision.value_or("")}};
  if (result.telemetry) facts[device + " driver"] = result.telemetry->driver.value_or("");
  return facts;
}

void add_differences(Facts base, Facts head, std::vector<EnvironmentChange>& changes) {
  for (const auto& [name, value] : head) base.emplace(name, "");
  for (const auto& [name, value] : base) {
    const EnvironmentChange change{.name = name, .base = value, .head = head[name]};
    if (change.base != change.head && std::ranges::count(changes, change) == 0)
      changes.push_back(change);
  }
}

}  // namespace

std::vector<EnvironmentChange> compare_environments(const RunInfo& base, const RunInfo& head,
                                                    std::span<const Match> matches) {
  std::vector<EnvironmentChange> changes;
  add_differences(facts_of(base), facts_of(head), changes);
  if (base.variables && head.variables) add_differences(*base.variables, *head.variables, changes);
  for (const Match& match : matches) {
    if (match.both_passed())
      add_differences(facts_of(*match.base.result, base), facts_of(*match.head.result, head),
                      changes);
  }
  return changes;
}

}  // namespace torchgauge
