#include "harness/runner/runner.hpp"

#include <algorithm>
#include <random>

#include "harness/base/digest.hpp"
#include "harness/formats/run_json.hpp"
#include "harness/runner/launch.hpp"
#include "harness/runner/machine.hpp"
#include "harness/runner/outcome.hpp"
#include "harness/runner/referee.hpp"
#include "harness/runner/sampler.hpp"
#include "harness/suite/keys.hpp"

namespace torchgauge {
namespace {

/// The standard fixes this engine's output but not a distribution's, so none is used.
std::vector<std::vector<std::int64_t>> random_prompts(const Case& spec, std::int64_t vocabulary) {
  std::mt19937_64 engine(derive_seed(spec.seed, "prompts"));
  std::vector prompts(spec.series.batch_size, std::vector<std::int64_t>(spec.series.prompt_tokens));
  for (std::vector<std::int64_t>& prompt : prompts) {
    for (std::int64_t& token : prompt)
      token = static_cast<std::int64_t>(engine() % static_cast<std::uint64_t>(vocabulary));
  }
  return prompts;
}

std::string outputs_name(const Series& series, const std::string& run_id) {
  std::string model = fs::path(series.model).filename().string().substr(0, 64);
  std::ranges::replace_if(model, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}_{}_{}_{:.12}.safetensors", model, series.backend, name_of(series.mode),
                     digest(run_id + dump_json(series)));
}

/// A side for each case, and one for the baseline if it is not among them.
std::vector<Side> make_sides(std::span<const Case> cases) {
  std::vector<Side> sides;
  for (const Case& spec : cases) sides.push_back({.spec = spec});
  const bool any_runs =
      std::ranges::any_of(cases, [](const Case& spec) { return !spec.skip_reason; });
  if (any_runs && std::ranges::none_of(sides, &Side::is_baseline)) {
    Case baseline = with_backend(cases.front(), cases.front().series.baseline);
    baseline.skip_reason = baseline.baseline_skip_reason;
    sides.push_back({.spec = baseline, .has_row = false});
  }
  for (Side& side : sides) {
    side.limit.allowed = side.spec.timeout;
    if (side.spec.skip_reason) side.failure = CaseFailure(Status::kSkipped, *side.spec.skip_reason);
  }
  return sides;
}

}  // namespace

Runner::Runner(RunnerOptions options, Progress& progress)
    : options_(std::move(options)),
      progress_(progress),
      installation_(progress),
      scratch_(cache_folder() / "scratch"),
      workers_(installation_.worker(), progress),
      library_(installation_, workers_, progress),
      packages_(installation_, progress, scratch_.path(), options_.cold) {
  for (const char* part : {"scratch", "weights", "packages"})
    TemporaryFolder::remove_abandoned(cache_folder() / part);
}

const protocol::Hello::Reply& Runner::hardware() {
  if (hardware_) return *hardware_;
  TimeLimit limit{.allowed = Seconds(300)};
  try {
    return hardware_.emplace(workers_.ask(protocol::Hello{.find_gpu = true}, limit));
  } catch (const CaseFailure& failure) {
    throw EnvironmentError("the worker does not start: {}; scripts/setup rebuilds it",
                           failure.what());
  }
}

Device Runner::best_device() {
  const std::optional<Device> kind = installation_.gpu_kind();
  return kind && hardware().gpu_name ? *kind : Device::kCpu;
}

std::string Runner::device_name(const Case& spec) {
  const Device device = spec.series.device;
  if (device == Device::kCpu) return describe_machine().cpu;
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

void Runner::place(std::span<Case> cases) {
  // What the first workload waits for is started now, to run side by side.
  const auto first =
      std::ranges::find_if(cases, [](const Case& spec) { return !spec.skip_reason; });
  if (first != cases.end()) {
    library_.look_up(*first);
    workers_.start(2);
  }
  for (Case& spec : cases) {
    if (spec.series.threads == 0) spec.series.threads = hardware().default_threads;
    spec.series.device_name = device_name(spec);
  }
}

void Runner::prepare(std::vector<Side>& sides) {
  if (std::ranges::all_of(sides, [](const Side& side) { return side.failure.has_value(); })) return;
  const Case& workload = sides.front().spec;
  protocol::Load load{.device = workload.series.device,
                      .threads = workload.series.threads,
                      .mode = workload.series.mode,
                      .new_tokens = workload.series.new_tokens};
  const std::optional<CaseFailure> no_model = attempt([&] {
    const PreparedModel model = library_.prepare(workload);
    load.model = model.files;
    load.dimensions = model.dimensions;
    load.input_ids = random_prompts(workload, model.dimensions.vocabulary);
  });

  for (Side& side : sides) {
    if (!side.failure) side.failure = no_model;
    side.load = load;
    side.load.backend = side.spec.series.backend;
    if (!find_backend(side.load.backend).runs_packages) continue;
    side.step([&] {
      side.load.packages =
          side.compiled.emplace(packages_.get(side.spec, load.model.config, side.limit)).packages;
    });
  }
}

Sampling Runner::measure(std::vector<Side>& sides, const std::string& run_id) {
  const TemporaryFolder files(scratch_.path());
  for (Side& side : sides) {
    side.capture = (side.has_row ? options_.save_outputs.value_or(files.path()) : files.path()) /
                   outputs_name(side.spec.series, run_id);
  }
  prepare(sides);
  const Sampling sampling = sample_sides(sides, workers_, progress_);

  for (Side& side : sides) {
    if (side.failure || !side.has_row) continue;
    progress_.stage(fmt::format("measuring the memory of {}", side.spec.series.backend));
    Launch alone(side, workers_.take());
    alone.load();
    alone.measure_memory();
  }
  Referee referee(workers_, files.path());
  for (Side& side : sides) {
    side.step([&] {
      progress_.stage(fmt::format("checking the accuracy of {}", side.spec.series.backend));
      side.judgement = referee.judge(side);
    });
  }
  return sampling;
}

std::vector<Result> Runner::run_workload(std::span<const Case> cases, const std::string& run_id) {
  std::vector<Side> sides = make_sides(cases);
  Sampling sampling;
  // What is no one side's fault, such as a full disk, ends them all.
  const std::optional<CaseFailure> trouble = attempt([&] { sampling = measure(sides, run_id); });
  for (Side& side : sides) {
    if (!side.failure) side.failure = trouble;
  }

  std::vector<Result> results;
  for (const Side& side : sides) {
    if (!side.has_row) continue;
    Result& result = results.emplace_back(result_of(side, sides, sampling));
    Case pinned = side.spec;
    result.revision = library_.revision(pinned);
    if (result.revision) pinned.source.revision = result.revision;
    result.command = fmt::format("{} run{}{}", options_.program, flags_of(pinned),
                                 options_.cold ? " --cold" : "");
    result.seed = pinned.seed;
    if (options_.save_outputs && !side.failure) result.outputs = side.capture;
  }
  return results;
}

void Runner::run(std::span<const Case> cases, const std::string& run_id,
                 const std::function<void(Result)>& on_result) {
  for (auto first = cases.begin(); first != cases.end();) {
    throw_if_interrupted();
    const auto last = std::find_if_not(
        first, cases.end(), [&](const Case& spec) { return same_workload(*first, spec); });
    const Series& series = first->series;
    progress_.subject(fmt::format("[{}/{}] {} {} {} {}", first - cases.begin() + 1, cases.size(),
                                  series.model, name_of(series.mode), name_of(series.dtype),
                                  shape_label(series)));
    for (Result& result : run_workload({first, last}, run_id)) on_result(std::move(result));
    first = last;
  }
}

}  // namespace torchgauge
