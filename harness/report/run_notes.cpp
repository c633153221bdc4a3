#include "harness/report/run_notes.hpp"

#include "harness/base/json.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge {
namespace {

std::string describe_side(const std::map<std::string, std::string>& versions) {
  const auto field = [&](const char* name) {
    return versions.contains(name) ? versions.at(name) : "";
  };
  return printable(fmt::format("torch {} ({:.10}) of {}", field("torch"), field("torch_git"),
                               field("environment")));
}

}  // namespace

std::string describe_run(const RunInfo& info) {
  const auto torch = info.versions.find("torch");
  return printable(fmt::format("run {}, started {}, torch {}, on {}{}", info.id, info.started_at,
                               torch == info.versions.end() ? "unknown" : torch->second,
                               info.machine.name,
                               info.machine.cpu.empty() ? "" : " (" + info.machine.cpu + ")"));
}

std::vector<std::string> run_notes(const Run& run) {
  std::vector<std::string> notes;
  if (const AbOutcome* ab = run.first_ab();
      ab != nullptr && describe_side(ab->a_versions) != describe_side(run.info.versions)) {
    notes.push_back("A: " + describe_side(ab->a_versions));
    notes.push_back("B: " + describe_side(run.info.versions));
  }
  const SeriesNames names(run.cases());
  for (const Result& result : run.results) {
    const std::string name = names(result.series);
    if (result.message) {
      notes.push_back(
          fmt::format("{}: {}: {}", name, name_of(result.status), printable(*result.message)));
    }
    if (result.disturbed)
      notes.push_back(fmt::format("{}: disturbed: {}", name, printable(*result.disturbed)));
    if (result.generated_text)
      notes.push_back(
          fmt::format("{}: generated {}", name, printable(dump_json(*result.generated_text))));
    if (result.artifacts) {
      const auto of_a = result.ab ? result.ab->a_artifacts : std::nullopt;
      notes.push_back(printable(fmt::format("{}: artifacts in {}{}", name,
                                            of_a ? *of_a + " and " : "", *result.artifacts)));
    }
    if (result.trace && !(result.artifacts && result.trace->starts_with(*result.artifacts)))
      notes.push_back(fmt::format("{}: profile in {}", name, printable(*result.trace)));
    for (const std::string& warning : result.warnings) {
      notes.push_back(fmt::format("{}: warning: {}", name, printable(warning)));
    }
  }
  for (const Series& series : run.missing)
    notes.push_back(names(series) + ": missing: the run did not get to its end");
  return notes;
}

std::string describe_judged(const Run& run) {
  const Tally counts = tally(run);
  return fmt::format("Judged {} of {} series{}", counts.judged(),
                     counts.judged() + counts.skipped + counts.missing,
                     counts.judged() == 0 && !passes_gate(run) ? ", so the gate fails" : "");
}

std::string describe_tally(const Tally& counts) {
  return fmt::format("{} passed, {} known failing, {} newly failing, {} skipped, {} missing",
                     counts.passed, counts.known_failing, counts.newly_failing, counts.skipped,
                     counts.missing);
}

}  // namespace torchgauge
