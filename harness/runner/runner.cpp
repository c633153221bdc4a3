#include "harness/runner/runner.hpp"

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/formats/run_json.hpp"
#include "harness/runner/demand.hpp"
#include "harness/runner/inputs.hpp"
#include "harness/runner/launch.hpp"
#include "harness/runner/referee.hpp"
#include "harness/runner/sampler.hpp"
#include "harness/suite/keys.hpp"

namespace torchgauge {
namespace {

bool is_wanted(const Side& side) { return side.has_row && !side.failure; }

std::string file_stem(const Series& series, const std::string& run_id) {
  std::string model = fs::path(series.model).filename().string().substr(0, 64);
  std::ranges::replace_if(model, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}_{}_{}_{:.12}", model, series.backend, name_of(series.mode),
                     digest(run_id + dump_json(series)));
}

}  // namespace

Runner::Runner(RunnerOptions options, Progress& progress)
    : options_(std::move(options)),
      progress_(progress),
      installation_(progress),
      scratch_(cache_folder() / "scratch"),
      workers_(progress),
      hardware_(installation_, workers_),
      sources_(installation_, workers_, progress),
      placer_(installation_, workers_, hardware_, sources_),
      library_(installation_, workers_, progress),
      packages_(installation_, progress, scratch_.path(), options_.cold) {
  for (const char* part : {"scratch", "weights", "packages"})
    TemporaryFolder::remove_abandoned(cache_folder() / part);
}

protocol::Load Runner::shared_load(const Case& workload, const fs::path& folder) {
  TimeLimit limit{.allowed = workload.timeout};
  const bool has_text = !workload.prompt.empty();
  const auto text =
      has_text ? sources_.encode_prompt(workload, limit) : std::vector<std::int64_t>();
  const auto [files, dimensions] =
      library_.prepare(workload, sources_.files(workload, limit), limit);
  protocol::Load load{.model = files,
                      .dimensions = dimensions,
                      .device = workload.series.device,
                      .threads = workload.series.threads,
                      .numerics = workload.numerics,
                      .mode = workload.series.mode,
                      .input_ids = has_text ? text_prompts(workload, dimensions, text)
                                            : random_prompts(workload, dimensions),
                      .new_tokens = workload.series.new_tokens};
  if (!dimensions.features.empty())
    write_features(workload, dimensions, load.features.emplace(folder / "features.safetensors"));
  return load;
}

void Runner::equip(Side& side, const fs::path& folder) {
  const Case& spec = side.spec;
  side.load.backend = spec.series.backend;
  side.load.cudagraphs = spec.own_options().cudagraphs;
  side.worker = on_device_of(spec, installation_.worker_of(spec.series.backend, spec.executables));
  side.cold = options_.cold;
  const Compiles compiles = kind_of(spec.series.backend).compiles;
  if (compiles == Compiles::kAheadOfTime) {
    side.load.packages = side.compiled.emplace(packages_.get(spec, side.load, side.limit)).packages;
  } else if (compiles == Compiles::kJustInTime) {
    side.load.compiler = name_of(spec.compile.compiler);
    side.load.inductor_configs = spec.own_options().inductor_settings();
    if (side.cold)
      side.worker.environment.merge(empty_caches(folder / digest(dump_json(spec.series))));
  }
}

void Runner::prepare(std::vector<Side>& sides, const fs::path& folder) {
  if (std::ranges::none_of(sides, is_wanted)) return;
  protocol::Load load;
  const auto no_model = attempt([&] { load = shared_load(sides.front().spec, folder); });
  for (Side& side : sides) {
    if (!side.failure) side.failure = no_model;
    side.load = load;
    side.step([&] { equip(side, folder); });
  }
}

void Runner::decode_text(Side& side) {
  if (!is_wanted(side) || side.spec.prompt.empty() || side.tokens.empty()) return;
  const auto failure = attempt([&] {
    TimeLimit limit{.allowed = side.spec.timeout};
    const auto first_row_end = side.tokens.begin() + side.spec.series.new_tokens;
    side.text = sources_.decode(side.spec, {side.tokens.begin(), first_row_end}, limit);
  });
  if (failure) side.warnings.push_back(fmt::format("no text: {}", failure->what()));
}

void Runner::measure_alone(Side& side, CardWatch& card, const std::string& run_id) {
  if (!is_wanted(side)) return;
  const Series& series = side.spec.series;
  progress_.stage(fmt::format("measuring the memory of {}", series.backend));
  Launch alone(side, workers_);
  alone.await_start();
  alone.load();
  alone.measure_memory();
  alone.measure_energy(card);
  if (!options_.profiles) return;
  progress_.stage(fmt::format("profiling {}", series.backend));
  alone.profile(*options_.profiles / (file_stem(series, run_id) + ".trace.json"));
}

void Runner::find_demand(const std::vector<Side>& sides, Conditions& conditions) {
  const Case& workload = sides.front().spec;
  const protocol::ModelFiles& model = sides.front().load.model;
  if (model.config.is_null()) return;
  const auto failure = attempt([&] {
    TimeLimit limit{.allowed = Seconds(300)};
    const Command worker = installation_.worker_of(workload.plain_backend());
    conditions.demand =
        demand_of(workers_.ask(worker, protocol::Describe{.model = model}, limit), workload.series);
  });
  if (failure)
    conditions.warnings.push_back(fmt::format("no share of the limits: {}", failure->what()));
}

void Runner::find_limits(const std::vector<Side>& sides, Conditions& conditions) {
  if (!conditions.demand || std::ranges::none_of(sides, is_wanted)) return;
  const bool shared = conditions.telemetry && conditions.telemetry->other_processes > 0;
  const auto failure = attempt(
      [&] { conditions.limits = hardware_.limits(sides.front().spec, options_.cold, shared); });
  if (failure)
    conditions.warnings.push_back(
        fmt::format("the device's limits could not be measured: {}", failure->what()));
}

Conditions Runner::measure(std::vector<Side>& sides, const std::string& run_id) {
  const TemporaryFolder files(scratch_.path());
  for (Side& side : sides) {
    side.capture = (side.has_row ? options_.save_outputs.value_or(files.path()) : files.path()) /
                   (file_stem(side.spec.series, run_id) + ".safetensors");
  }
  prepare(sides, files.path());
  Conditions conditions;
  find_demand(sides, conditions);

  const Case& workload = sides.front().spec;
  CardWatch card;
  if (workload.series.device != Device::kCpu && std::ranges::any_of(sides, is_wanted))
    card = CardWatch(workload.series.device, hardware_.gpu(workload.device()).address);
  conditions.sampling = sample_sides(sides, workers_, card, progress_);
  conditions.telemetry = card.telemetry();
  std::ranges::move(card.warnings(), std::back_inserter(conditions.warnings));
  for (Side& side : sides) measure_alone(side, card, run_id);

  Referee referee(workers_, on_device_of(workload, installation_.worker_of(workload.reference())),
                  files.path());
  for (Side& side : sides) {
    // A baseline with no row is judged only for a side that got as far.
    if (!side.has_row && side.samples.empty()) continue;
    side.step([&] {
      progress_.stage(fmt::format("checking the accuracy of {}", side.spec.series.backend));
      side.judgement = referee.judge(side);
    });
  }
  for (Side& side : sides) decode_text(side);
  find_limits(sides, conditions);
  return conditions;
}

std::vector<Result> Runner::run_workload(std::span<const Case> cases, const std::string& run_id) {
  std::vector<Side> sides = make_sides(cases);
  Conditions conditions;
  // What is no one side's fault, such as a full disk, ends them all.
  const std::optional<CaseFailure> trouble = attempt([&] { conditions = measure(sides, run_id); });
  for (Side& side : sides) {
    if (!side.failure) side.failure = trouble;
  }

  std::vector<Result> results;
  for (const Side& side : sides) {
    if (!side.has_row) continue;
    Result& result = results.emplace_back(result_of(side, conditions));
    Case pinned = side.spec;
    result.revision = sources_.revision(pinned);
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
