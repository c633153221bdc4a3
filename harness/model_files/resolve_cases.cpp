#include "harness/model_files/resolve_cases.hpp"

#include <algorithm>
#include <set>

#include "harness/environment/machine.hpp"

namespace torchgauge {
namespace {

/// What the suite tells apart may have turned out to be the same.
void drop_repeats(std::vector<Case>& cases) {
  std::set<Series> seen;
  std::erase_if(cases, [&](const Case& spec) { return !seen.insert(spec.series).second; });
}

std::string device_name(Hardware& hardware, const Case& spec) {
  const Series& series = spec.series;
  if (series.device == Device::kCpu) return describe_machine().cpu;
  try {
    const protocol::Gpu& gpu = hardware.gpu(spec.device());
    const bool worker_records =
        kind_of(series.backend).host == Host::kCpp || kind_of(series.baseline).host == Host::kCpp;
    if (!spec.skip_reason && spec.compile.cudagraphs && worker_records &&
        !hardware.survey().records_graphs)
      throw EnvironmentError("{}", no_graphs_message(series.device));
    return gpu.name;
  } catch (const EnvironmentError&) {
    if (spec.skip_reason) return "";
    throw;
  }
}

void require_extras(const Installation& installation, const Case& spec) {
  for (const std::string& backend : {spec.series.backend, spec.series.baseline}) {
    if (spec.skip_reason) continue;
    if (const auto lack = installation.missing_extra(kind_of(backend, spec.executables)))
      throw EnvironmentError("{}", *lack);
  }
}

/// A failure comes up again when the case runs, and is then its row.
void fit_backend(ModelLibrary& models, Case& spec) {
  attempt([&] {
    TimeLimit limit{.allowed = spec.timeout};
    if (const auto obstacle = models.eager().obstacle(models.sources().config(spec, limit), limit))
      spec = declined_by_eager(spec, *obstacle);
  });
}

}  // namespace

void place(Hardware& hardware, Case& spec) {
  if (spec.series.threads == 0) spec.series.threads = hardware.survey().default_threads;
  spec.series.device_name = device_name(hardware, spec);
}

void fit_to_model(ModelLibrary& models, Case& spec) {
  models.python().hardware.survey();  // A worker that does not start is no fault of the model's.
  if (const auto lack = models.python().installation.missing_quantizer();
      lack && spec.is_quantized() && !spec.skip_reason)
    throw EnvironmentError("{}", *lack);
  fit_backend(models, spec);
  if (spec.prompt.empty()) return;
  attempt([&] {
    TimeLimit limit{.allowed = spec.timeout};
    spec.series.prompt_tokens = std::ssize(models.sources().encode(spec, spec.prompt, limit));
  });
}

void fit_backends_offline(ModelLibrary& models, std::vector<Case>& cases) {
  models.sources().stay_offline();
  for (Case& spec : cases) fit_backend(models, spec);
  drop_repeats(cases);
}

void resolve_cases(ModelLibrary& models, std::vector<Case>& cases) {
  PythonEnvironment& python = models.python();
  for (const Case& spec : cases) require_extras(python.installation, spec);
  const auto first =
      std::ranges::find_if(cases, [](const Case& spec) { return !spec.skip_reason; });
  if (first != cases.end()) {
    // The first workload waits for both, so they go side by side.
    python.workers.start(python.installation.worker(), 2);
    if (first->kind().host == Host::kPython)
      python.workers.start(python.installation.worker_of(first->series.backend), 1);
    TimeLimit limit{.allowed = first->timeout};
    attempt([&] { models.sources().config(*first, limit); });
  }
  for (Case& spec : cases) place(python.hardware, spec);
  // A skipped case keeps the series that it would run in, unless that takes a model all for itself.
  std::set<std::string> needed;
  for (const Case& spec : cases) {
    if (!spec.skip_reason) needed.insert(spec.series.model);
  }
  for (Case& spec : cases) {
    if (needed.contains(spec.series.model)) fit_to_model(models, spec);
  }
  drop_repeats(cases);
}

}  // namespace torchgauge
