#include <fmt/ranges.h>

#include "harness/doctor/checks.hpp"
#include "harness/environment/hardware.hpp"
#include "harness/environment/machine.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge::doctor {
namespace {

constexpr std::pair<std::int64_t, std::int64_t> kOldestTransformers{5, 17};

void check_torch(const Installation& installation, Findings& findings) {
  const auto& versions = installation.versions();
  const std::string_view kind = name_of(installation.gpu_kind().value_or(Device::kCpu));
  const auto runtime = versions.find(std::string(kind));
  findings.fine(fmt::format("torch {} ({:.10}), built for {}{}", versions.at("torch"),
                            versions.at("torch_git"), kind,
                            runtime == versions.end() ? "" : " " + runtime->second));
  findings.fine(fmt::format("Python {} at {}", versions.at("python"), installation.python()));

  const std::string version = versions.contains("transformers") ? versions.at("transformers") : "";
  if (release_of(version) >= kOldestTransformers) {
    findings.fine("transformers " + version);
  } else {
    findings.warning(fmt::format(
        "transformers is {}, and 5.17 or newer is needed; {} -m pip install 'transformers>=5.17'",
        version.empty() ? "missing" : version, shell_quote(installation.python())));
  }
}

void check_gpu(const protocol::Gpu& gpu, std::size_t index, const Installation& installation,
               Findings& findings) {
  CardWatch card(gpu.kind, gpu.address, installation.toolkit());
  card.during([&] { card.look(/*own_workers=*/0); });
  const std::string name = fmt::format("{}:{}", name_of(gpu.kind), index);
  findings.fine(fmt::format("{}: {}, {}, at {}, driver {}", name, gpu.name,
                            format_bytes(gpu.memory_bytes), gpu.address,
                            card.telemetry().value_or(Telemetry{}).driver.value_or("unknown")));
  for (const std::string& warning : card.warnings())
    findings.warning(fmt::format("{}: {}", name, warning));
  if (card.is_exclusive()) {
    findings.warning(fmt::format(
        "{}: its compute mode admits one process, so backends take turns by whole launches, which "
        "is noisier; as root, run nvidia-smi --id={} --compute-mode=DEFAULT",
        name, gpu.address));
  }
}

/// Why no GPU is seen, on a machine that may well have one.
void explain_no_gpu(const Installation& installation, Hardware& hardware, Findings& findings) {
  std::optional<Device> expected = installed_gpu(installation.gpu_kind());
  if (!expected) expected = installation.gpu_kind();
  try {
    if (expected) hardware.gpu({.kind = *expected});
  } catch (const EnvironmentError& error) {
    findings.warning(error.what());
  }
}

void check_devices(const Installation& installation, Hardware& hardware, Findings& findings) {
  const Machine machine = describe_machine();
  const protocol::Hello::Reply& survey = hardware.survey();
  findings.fine(fmt::format("cpu: {}, {} cores, {}, {} threads by default", machine.cpu,
                            machine.cores, format_bytes(static_cast<double>(machine.memory_bytes)),
                            survey.default_threads));
  for (const std::string& setting : visible_devices_settings()) findings.fine(setting);
  for (std::size_t i = 0; i < survey.gpus.size(); ++i)
    check_gpu(survey.gpus[i], i, installation, findings);
  if (survey.gpus.empty()) explain_no_gpu(installation, hardware, findings);
}

void check_compilers(const Installation& installation, Hardware& hardware, Findings& findings) {
  const auto& versions = installation.versions();
  if (versions.at("compiler") == Installation::kNoCompiler) {
    findings.warning(
        "no C++ compiler runs, so aot_inductor and inductor cannot compile; install g++, or name "
        "one in CXX");
  } else {
    findings.fine(versions.at("compiler"));
  }
  const std::optional<Device> kind = installation.gpu_kind();
  if (!kind) return;
  if (versions.contains("triton")) {
    findings.fine("Triton " + versions.at("triton"));
  } else {
    findings.warning(
        "Triton is missing, so nothing compiles for a GPU; install the version that this torch "
        "requires");
  }
  if (const auto toolkit = installation.toolkit()) {
    findings.fine(fmt::format("the {} toolkit in {}", name_of(*kind), *toolkit));
  } else {
    findings.warning(no_toolkit_message(*kind));
  }
  if (hardware.survey().records_graphs) {
    findings.fine("the worker records graphs, for cudagraphs");
  } else {
    findings.warning(no_graphs_message(*kind));
  }
}

void check_extras(const Installation& installation, Findings& findings) {
  for (const BackendKind& backend : built_in_backends()) {
    if (backend.host != Host::kOwnTool) continue;
    if (backend.only_on != Device::kCpu && backend.only_on != installation.gpu_kind()) continue;
    findings.fine(
        installation.missing_extra(backend).value_or(fmt::format("{} is installed", backend.name)));
  }
  findings.fine(installation.missing_quantizer().value_or("torchao is installed, for quantize"));
}

}  // namespace

void check_setup(std::optional<DeviceChoice> wanted, Findings& findings) {
  try {
    Progress progress;
    findings.topic("torch");
    const Installation installation(progress);
    check_torch(installation, findings);

    Workers workers(progress);
    Hardware hardware(installation, workers, progress);
    hardware.survey();
    workers.dismiss_spares();  // Or it might be taken for another process on a card.
    findings.topic("compilers");
    check_compilers(installation, hardware, findings);
    check_extras(installation, findings);
    findings.topic("devices");
    check_devices(installation, hardware, findings);
    if (!wanted) hardware.best_device();
    if (wanted && wanted->kind != Device::kCpu) hardware.gpu(*wanted);
  } catch (const EnvironmentError& error) {
    findings.problem(error.what());
  }
}

}  // namespace torchgauge::doctor
