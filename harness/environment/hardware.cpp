#include "harness/environment/hardware.hpp"

#include <fmt/ranges.h>

#include "harness/base/digest.hpp"
#include "harness/environment/disturbance.hpp"
#include "harness/environment/machine.hpp"
#include "harness/environment/turns.hpp"

namespace torchgauge {
namespace {

constexpr const char* kCudaVisible = "CUDA_VISIBLE_DEVICES";
constexpr const char* kHipVisible = "HIP_VISIBLE_DEVICES";

std::optional<Limits> remembered_limits(const fs::path& file) {
  std::error_code absent;
  const fs::file_time_type written = fs::last_write_time(file, absent);
  if (absent || fs::file_time_type::clock::now() - written > std::chrono::days(1))
    return std::nullopt;
  try {
    const Limits limits = read_json_object(file).at("limits");
    return limits.bytes_per_s > 0 && limits.flops_per_s > 0 ? std::optional(limits) : std::nullopt;
  } catch (const std::exception&) {
    return std::nullopt;  // A damaged file is measured again.
  }
}

}  // namespace

const protocol::Hello::Reply& Hardware::survey() {
  if (survey_) return *survey_;
  TimeLimit limit{.allowed = Seconds(300)};
  try {
    return survey_.emplace(
        workers_.ask(installation_.worker(), protocol::Hello{.find_gpu = true}, limit));
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("the worker does not start: {}; scripts/setup rebuilds it{}",
                           failure.what(), or_unset_the_worker());
  }
}

Device Hardware::best_device() {
  if (!installation_.gpu_kind()) return Device::kCpu;
  if (!survey().gpus.empty()) return survey().gpus.front().kind;
  const std::optional<Device> installed = installed_gpu(installation_.gpu_kind());
  if (!installed) return Device::kCpu;
  try {
    return gpu({.kind = *installed}).kind;
  } catch (const EnvironmentError& error) {
    throw EnvironmentError("this machine has a {} GPU, but {}", name_of(*installed), error.what());
  }
}

const protocol::Gpu& Hardware::gpu(DeviceChoice choice) {
  const std::vector<protocol::Gpu>& gpus = survey().gpus;
  const std::string& torch = installation_.versions().at("torch");
  const std::string_view kind = name_of(choice.kind);
  if (const auto built = gpus.empty() ? installation_.gpu_kind() : gpus.front().kind;
      built != choice.kind) {
    throw EnvironmentError(
        "torch {} is not built for {}, but for {}; install a build that is, or use --device {}",
        torch, kind, name_of(built.value_or(Device::kCpu)),
        name_of(gpus.empty() ? Device::kCpu : gpus.front().kind));
  }
  if (choice.index < std::ssize(gpus)) return gpus[choice.index];
  const std::vector<std::string> settings = visible_devices_settings();
  const std::string under =
      settings.empty() ? "" : fmt::format(" under {}", fmt::join(settings, " and "));
  if (gpus.empty()) {
    throw EnvironmentError("torch {} sees no {} GPU{}; check the driver, or use --device cpu",
                           torch, kind, under);
  }
  throw EnvironmentError("there is no {0}:{1}, as torch sees {2}{3}; choose from {0}:0 to {0}:{4}",
                         kind, choice.index, gpus.size(), under, gpus.size() - 1);
}

double Hardware::capacity_bytes(DeviceChoice choice) {
  return choice.kind == Device::kCpu ? usable_memory_bytes() : gpu(choice).memory_bytes;
}

std::set<std::string> Hardware::gpus_of(const Case& spec) {
  if (spec.series.device == Device::kCpu) return {};
  return {gpu(spec.device()).address};
}

Limits Hardware::measure_limits(const Case& spec, const protocol::MeasureLimits& request) {
  workers_.dismiss_spares();
  const Turn turn(gpus_of(spec), spec.series.device == Device::kCpu ? Use::kTiming : Use::kWorking,
                  progress_);
  TimeLimit limit{.allowed = Seconds(300)};
  const auto worker = workers_.take(on_device_of(spec, installation_.worker()), limit);
  worker->call(protocol::Hello{}, limit);
  Disturbance disturbance;
  for (int attempts = 0; attempts < 2; ++attempts) {
    Limits limits;
    Delays delays;
    delays.add_during(worker->id(), [&] { limits = worker->call(request, limit); });
    disturbance = delays.largest();
    if (disturbance.share <= spec.budget.max_disturbance_percent / 100) return limits;
  }
  throw EnvironmentError(
      "measuring the {} was disturbed: {}; run it on a quiet machine, or raise --max-disturbance",
      spec.series.device == Device::kCpu ? "CPU" : "GPU", disturbance.cause);
}

Limits Hardware::limits(const Case& spec, bool afresh, bool doubtful) {
  const Series& series = spec.series;
  const protocol::MeasureLimits request{.device = series.device,
                                        .threads = series.threads,
                                        .dtype = series.compute_dtype(),
                                        .numerics = spec.numerics};
  Json key{{"request", request},
           {"machine", describe_machine().name},
           {"versions", installation_.versions()}};
  if (series.device != Device::kCpu) key["gpu"] = gpu(spec.device());
  const std::string name = digest(dump_json(key));
  if (measured_.contains(name)) return measured_.at(name);

  const fs::path file = cache_folder() / "limits" / (name + ".json");
  std::optional<Limits> limits = afresh ? std::nullopt : remembered_limits(file);
  if (!limits) {
    limits = measure_limits(spec, request);
    fs::create_directories(file.parent_path());
    if (!doubtful) write_atomically(file, dump_json({{"key", key}, {"limits", *limits}}));
  }
  return measured_[name] = *limits;
}

std::vector<std::string> visible_devices_settings() {
  std::vector<std::string> settings;
  for (const char* name : {kCudaVisible, kHipVisible, "ROCR_VISIBLE_DEVICES"}) {
    // An empty one hides every GPU.
    if (const char* value = std::getenv(name))
      settings.push_back(fmt::format("{}=\"{}\"", name, value));
  }
  return settings;
}

Command on_device_of(const Case& spec, Command command) {
  const auto [kind, index] = spec.device();
  if (kind == Device::kCpu) return command;
  // cuBLAS repeats its results only with this.
  if (spec.numerics.deterministic && !environment_variable("CUBLAS_WORKSPACE_CONFIG"))
    command.environment["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8";
  if (index == 0) return command;

  // HIP reads its own variable or else CUDA's, among the cards that ROCR_VISIBLE_DEVICES leaves.
  std::optional<std::string> listed = environment_variable(kCudaVisible);
  if (const auto own = environment_variable(kHipVisible); own && kind == Device::kRocm)
    listed = own;
  const std::string chosen =
      listed ? std::string(trim(split(*listed, ',').at(index))) : std::to_string(index);
  command.environment[kCudaVisible] = chosen;
  if (kind == Device::kRocm) command.environment[kHipVisible] = chosen;
  return command;
}

}  // namespace torchgauge
