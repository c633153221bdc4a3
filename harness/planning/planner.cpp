#include "harness/planning/planner.hpp"

#include "harness/environment/machine.hpp"
#include "harness/model_files/resolve_cases.hpp"
#include "harness/planning/memory.hpp"

namespace torchgauge {

PlannedDevice Planner::device_of(Case spec) {
  if (profile_) {
    return {.name = profile_->name,
            .memory_bytes = profile_->memory_bytes,
            .reserved_bytes = kRuntimeBytes,
            .limits = profile_->limits(spec.series.compute_dtype(), spec.numerics)};
  }
  Hardware& hardware = python_.hardware;
  if (spec.series.threads == 0) spec.series.threads = hardware.survey().default_threads;
  python_.progress.stage("measuring this machine");
  return {.name = spec.series.device == Device::kCpu ? describe_machine().cpu
                                                     : hardware.gpu(spec.device()).name,
          .memory_bytes = hardware.capacity_bytes(spec.device()),
          .reserved_bytes = kRuntimeBytes,
          .limits = hardware.limits(spec, /*afresh=*/false, /*doubtful=*/false)};
}

void Planner::fill(const Case& spec, Forecast& forecast) {
  constexpr std::int64_t kMostDevices = 64;
  TimeLimit limit{.allowed = spec.timeout};
  if (task_of(spec.series.mode).trains)
    throw Error("plan covers inference alone; `torchgauge run` measures a training step's memory");
  const protocol::ModelFiles files = models_.sources().without_weights(spec, limit);
  const Command costs = python_.installation.tool("costs");
  python_.workers.start(costs, 1);
  const Series& series = spec.series;
  const protocol::PlannedWork work{.model = files,
                                   .uses_kv_cache = task_of(series.mode).uses_kv_cache,
                                   .batch_size = series.batch_size,
                                   .prompt_tokens = series.prompt_tokens,
                                   .decode_steps = Work(series).decode_steps};
  python_.progress.stage("counting");
  const std::optional<protocol::ModelShape> model_shape = models_.describe(spec, files, limit);
  if (!model_shape)
    throw Error(
        "plan covers causal language models and Whisper alone; `torchgauge run` measures any "
        "model's memory");
  const Sizing sizing{.series = series,
                      .model_shape = *model_shape,
                      .max_positions = models_.inspect(spec, files, limit).dimensions.max_positions,
                      .work = python_.workers.ask(costs, protocol::CountWork{.work = work}, limit)};
  forecast.parameters = sizing.work.parameters;
  forecast.loaded_parameters = sizing.model_shape.parameters;
  forecast.prefill_flops = sizing.work.prefill_flops;
  forecast.decode_flops = sizing.work.decode_flops;
  forecast.all_to_all_cost = sizing.work.all_to_all_cost;

  const auto add = [&](std::int64_t degree) -> const DeviceFit& {
    const protocol::Split request{
        .work = work,
        .degree = degree,
        .links = profile_ ? profile_->links(degree) : std::vector<protocol::Link>()};
    return forecast.degrees.emplace_back(
        fit_on_devices(sizing, degree, python_.workers.ask(costs, request, limit),
                       forecast.hardware.memory_bytes, forecast.hardware.limits));
  };
  for (const std::int64_t degree : degrees_) add(degree);
  if (!degrees_.empty()) return;
  for (std::int64_t degree = 1; degree <= kMostDevices; degree *= 2) {
    const DeviceFit& fit = add(degree);
    if (fit.obstacle || !profile_ || profile_->links(2 * degree).empty()) break;
    if (fit.fits && 2 * degree > profile_->devices_per_node) break;
  }
}

Forecast Planner::plan(Case spec) {
  throw_if_interrupted();
  Forecast forecast{.hardware = device_of(spec)};
  fit_to_model(models_, spec);
  forecast.series = spec.series;
  if (const auto failure = attempt([&] { fill(spec, forecast); })) forecast.error = failure->what();
  return forecast;
}

}  // namespace torchgauge
