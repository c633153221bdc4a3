#include "harness/runner/placer.hpp"

#include <algorithm>
#include <set>

#include "harness/runner/extras.hpp"
#include "harness/runner/machine.hpp"

namespace torchgauge {
namespace {

/// What the suite tells apart may have turned out to be the same.
void drop_repeats(std::vector<Case>& cases) {
  std::set<Series> seen;
  std::erase_if(cases, [&](const Case& spec) { return !seen.insert(spec.series).second; });
}

}  // namespace

Placer::Placer(const Installation& installation, Workers& workers, Hardware& hardware,
               ModelSources& sources, EagerSupport& eager)
    : installation_(installation),
      workers_(workers),
      hardware_(hardware),
      sources_(sources),
      eager_(eager),
      cpu_(describe_machine().cpu) {}

std::string Placer::device_name(const Case& spec) {
  const Series& series = spec.series;
  if (series.device == Device::kCpu) return cpu_;
  try {
    const protocol::Gpu& gpu = hardware_.gpu(spec.device());
    const bool worker_records =
        kind_of(series.backend).host == Host::kCpp || kind_of(series.baseline).host == Host::kCpp;
    if (!spec.skip_reason && spec.compile.cudagraphs && worker_records &&
        !hardware_.survey().records_graphs)
      throw EnvironmentError("{}", no_graphs_message(series.device));
    return gpu.name;
  } catch (const EnvironmentError&) {
    if (spec.skip_reason) return "";
    throw;
  }
}

// In these, a failure comes up again when the case runs, and is then its row.

void Placer::fit_backend(Case& spec) {
  attempt([&] {
    TimeLimit limit{.allowed = spec.timeout};
    if (const auto obstacle = eager_.obstacle(sources_.config(spec, limit), limit))
      spec = declined_by_eager(spec, *obstacle);
  });
}

void Placer::fit_to_model(Case& spec) {
  hardware_.survey();  // A worker that does not start is no fault of the model's.
  fit_backend(spec);
  if (spec.prompt.empty()) return;
  attempt([&] {
    TimeLimit limit{.allowed = spec.timeout};
    spec.series.prompt_tokens = std::ssize(sources_.encode_prompt(spec, limit));
  });
}

void Placer::fit_backends_offline(std::vector<Case>& cases) {
  sources_.stay_offline();
  for (Case& spec : cases) fit_backend(spec);
  drop_repeats(cases);
}

void Placer::require_extras(const Case& spec) const {
  for (const std::string& backend : {spec.series.backend, spec.series.baseline}) {
    if (spec.skip_reason || spec.executables.contains(backend)) continue;
    if (const auto lack = missing_extra(installation_, backend))
      throw EnvironmentError("{}", *lack);
  }
}

void Placer::place(std::vector<Case>& cases) {
  for (const Case& spec : cases) require_extras(spec);
  const auto first =
      std::ranges::find_if(cases, [](const Case& spec) { return !spec.skip_reason; });
  if (first != cases.end()) {
    // The first workload waits for both, so they go side by side.
    workers_.start(installation_.worker(), 2);
    TimeLimit limit{.allowed = first->timeout};
    attempt([&] { sources_.config(*first, limit); });
  }
  for (Case& spec : cases) {
    if (spec.series.threads == 0) spec.series.threads = hardware_.survey().default_threads;
    spec.series.device_name = device_name(spec);
  }
  // A skipped case keeps the series that it would run in, unless that takes a model all for itself.
  std::set<std::string> needed;
  for (const Case& spec : cases) {
    if (!spec.skip_reason) needed.insert(spec.series.model);
  }
  for (Case& spec : cases) {
    if (needed.contains(spec.series.model)) fit_to_model(spec);
  }
  drop_repeats(cases);
}

}  // namespace torchgauge
