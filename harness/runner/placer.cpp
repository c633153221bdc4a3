#include "harness/runner/placer.hpp"

#include <algorithm>
#include <set>

#include "harness/formats/run_json.hpp"
#include "harness/runner/machine.hpp"

namespace torchgauge {

Placer::Placer(const Installation& installation, Workers& workers, ModelSources& sources)
    : installation_(installation),
      workers_(workers),
      sources_(sources),
      cpu_(describe_machine().cpu) {}

const protocol::Hello::Reply& Placer::hardware() {
  if (hardware_) return *hardware_;
  TimeLimit limit{.allowed = Seconds(300)};
  try {
    return hardware_.emplace(
        workers_.ask(installation_.worker(), protocol::Hello{.find_gpu = true}, limit));
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("the worker does not start: {}; scripts/setup rebuilds it",
                           failure.what());
  }
}

Device Placer::best_device() {
  const std::optional<Device> kind = installation_.gpu_kind();
  return kind && hardware().gpu_name ? *kind : Device::kCpu;
}

std::string Placer::device_name(const Case& spec) {
  const Device device = spec.series.device;
  if (device == Device::kCpu) return cpu_;
  const bool built_for_it = installation_.gpu_kind() == device;
  if (const auto& name = hardware().gpu_name; built_for_it && name) return *name;
  if (spec.skip_reason) return "";
  const std::string& torch = installation_.versions().at("torch");
  if (!built_for_it)
    throw EnvironmentError(
        "torch {} is not built for {}; install a build that is, or use --device cpu", torch,
        name_of(device));
  throw EnvironmentError(
      "torch {} sees no {} GPU; check the driver and the visible-devices variables, or use "
      "--device cpu",
      torch, name_of(device));
}

void Placer::fit_to_model(Case& spec) {
  const std::vector<std::string>& native = hardware().architectures;
  // A failure comes up again when the case runs, and is then its row.
  attempt([&] {
    TimeLimit limit{.allowed = spec.timeout};
    const protocol::ModelFiles files = sources_.config(spec, limit);
    const Json type = files.config.value("model_type", Json());
    if (type.is_string() &&
        (files.code || std::ranges::count(native, type.get<std::string>()) == 0))
      spec = as_foreign(spec, type);
    if (!spec.prompt.empty())
      spec.series.prompt_tokens = std::ssize(sources_.encode_prompt(spec, limit));
  });
}

void Placer::place(std::vector<Case>& cases) {
  const auto first =
      std::ranges::find_if(cases, [](const Case& spec) { return !spec.skip_reason; });
  if (first != cases.end()) {
    // The first workload waits for both, so they go side by side.
    workers_.start(installation_.worker(), 2);
    TimeLimit limit{.allowed = first->timeout};
    attempt([&] { sources_.config(*first, limit); });
  }
  for (Case& spec : cases) {
    if (spec.series.threads == 0) spec.series.threads = hardware().default_threads;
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
  // What the suite tells apart may have turned out to be the same.
  std::set<Json> seen;
  std::erase_if(cases, [&](const Case& spec) { return !seen.insert(Json(spec.series)).second; });
}

}  // namespace torchgauge
