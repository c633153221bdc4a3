#include "harness/measure/bench.hpp"

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/cache/cache_entries.hpp"
#include "harness/measure/inputs.hpp"
#include "harness/measure/referee.hpp"
#include "harness/planning/memory.hpp"
#include "harness/planning/work_estimate.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

void take_arenas(const std::vector<protocol::Package>& packages, MemoryPlan& plan) {
  for (const protocol::Package& package : packages)
    std::ranges::copy(package.arena_bytes, std::back_inserter(plan.arena_bytes));
  if (!plan.arena_bytes.empty()) plan.cache_bytes = plan.activation_bytes = std::nullopt;
}

}  // namespace

Bench::Bench(const std::optional<std::string>& executable, bool cold, Workers& workers,
             Progress& progress)
    : python(executable, workers, progress), models(python), cold_(cold), packages_(models, cold) {}

void Bench::size_up(std::span<Side> sides, const protocol::ModelFiles& files,
                    Conditions& conditions) {
  const Case& workload = sides.front().spec;
  TimeLimit limit{.allowed = Seconds(300)};
  const protocol::ModelShape model_shape = models.describe(workload, files, limit);
  conditions.demand = estimate_work(model_shape, workload.series);
  for (Side& side : sides) side.plan = plan_memory(model_shape, side.spec.series);
}

void Bench::warn_if_too_large(std::span<Side> sides) {
  const Case& workload = sides.front().spec;
  const double capacity = python.hardware.capacity_bytes(workload.device());
  for (Side& side : sides) {
    if (!side.is_wanted() || !side.plan || fits(*side.plan, capacity)) continue;
    side.warnings.push_back(fmt::format(
        "it is not expected to fit: the plan is {}, beside {} for the runtime, and {} has {}",
        format_bytes(side.plan->peak_bytes()), format_bytes(kRuntimeBytes),
        describe_device(workload.device()), format_bytes(capacity)));
    python.progress.note(fmt::format("warning: {}: {}", side.title(), side.warnings.back()));
  }
}

protocol::Load Bench::shared_load(const Case& workload, const PreparedModel& model,
                                  const fs::path& folder) {
  TimeLimit limit{.allowed = workload.timeout};
  const bool has_text = !workload.prompt.empty();
  const auto text =
      has_text ? models.sources().encode_prompt(workload, limit) : std::vector<std::int64_t>();
  const protocol::Dimensions& dimensions = model.dimensions;
  protocol::Load load{.model = model.files,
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

void Bench::equip(Side& side, std::span<const Case> upcoming, const fs::path& folder) {
  const Case& spec = side.spec;
  side.load.backend = spec.series.backend;
  side.load.cudagraphs = spec.own_options().cudagraphs;
  side.worker =
      on_device_of(spec, python.installation.worker_of(spec.series.backend, spec.executables));
  side.cold = cold_;
  const Compiles compiles = spec.kind().compiles;
  if (compiles == Compiles::kAheadOfTime || compiles == Compiles::kElsewhere) {
    const auto orders = packages_.orders(spec, side.load.model, side.load.features.has_value());
    side.load.packages =
        side.compiled.emplace(packages_.get(orders, upcoming, side.limit)).packages;
    if (side.plan) take_arenas(side.load.packages, *side.plan);
  } else if (compiles == Compiles::kJustInTime) {
    side.load.compiler = name_of(spec.compile.compiler);
    side.load.inductor_configs = spec.own_options().inductor_settings();
    // Inductor's own key holds torch's files, but no code that patches them as Python starts.
    side.worker.environment["TORCH_COMPILE_CACHE_KEY_TAG"] =
        digest(dump_json(packages_.toolchains().of(spec.series.backend)));
    if (side.cold)
      side.worker.environment.merge(empty_caches(folder / digest(dump_json(spec.series))));
  }
}

void Bench::prepare(std::span<Side> sides, std::span<const Case> upcoming, const fs::path& folder,
                    Conditions& conditions) {
  if (std::ranges::none_of(sides, &Side::is_wanted)) return;
  const Case& workload = sides.front().spec;
  attempt_or_warn("no share of the limits, and no memory plan", conditions.warnings, [&] {
    TimeLimit limit{.allowed = Seconds(300)};
    size_up(sides, models.sources().without_weights(workload, limit), conditions);
    warn_if_too_large(sides);
  });
  protocol::Load load;
  const auto no_model = attempt([&] {
    TimeLimit limit{.allowed = workload.timeout};
    // A prompt that cannot be tokenized should not wait for the weights.
    if (!workload.prompt.empty()) models.sources().encode_prompt(workload, limit);
    const PreparedModel model =
        models.prepare(workload, models.sources().files(workload, limit), limit);
    load = shared_load(workload, model, folder);
    if (!model.untied) return;
    conditions.warnings.emplace_back(
        "\"tie_word_embeddings\" is true, but the checkpoint's head differs from its embedding, so "
        "the two are untied, as in transformers");
    if (conditions.demand) size_up(sides, model.files, conditions);
  });
  for (Side& side : sides) {
    if (!side.failure) side.failure = no_model;
    side.load = load;
    side.step([&] { equip(side, upcoming, folder); });
  }
}

void Bench::decode_text(Side& side) {
  if (!side.is_wanted() || side.spec.prompt.empty() || side.tokens.empty()) return;
  attempt_or_warn("no text", side.warnings, [&] {
    TimeLimit limit{.allowed = side.spec.timeout};
    const auto first_row_end = side.tokens.begin() + side.spec.series.new_tokens;
    side.text = models.sources().decode(side.spec, {side.tokens.begin(), first_row_end}, limit);
  });
}

void Bench::judge(std::span<Side> sides, const fs::path& folder, const Bench& trusted) {
  const Case& workload = sides.front().spec;
  Referee referee(
      python.workers,
      on_device_of(workload, trusted.python.installation.worker_of(workload.reference())), folder);
  for (Side& side : sides) {
    // A baseline with no row is judged only for a side that got as far.
    if (!side.has_row && side.samples.empty()) continue;
    side.step([&] {
      python.progress.stage(fmt::format("checking the accuracy of {}", side.title()));
      side.judgement = referee.judge(side);
      if (auto& accuracy = side.judgement.accuracy; accuracy && &trusted != this)
        accuracy->self_check = false;
    });
  }
  for (Side& side : sides) decode_text(side);
}

Json Bench::program_of(const Side& side) {
  const Case& spec = side.spec;
  Series work = spec.series;
  work.variant.clear();
  work.options.clear();
  Json program{{"work", work},
               {"weights", {spec.source.location, spec.source.revision, spec.seed}},
               {"device", spec.device_index},
               {"input_ids", side.load.input_ids},
               {"numerics", side.load.numerics},
               {"cudagraphs", side.load.cudagraphs},
               {"compiler", {side.load.compiler, side.load.inductor_configs}},
               {"executables", spec.executables},
               {"host", spec.kind().host == Host::kCpp ? packages_.toolchains().libtorch()
                                                       : packages_.toolchains().of(work.backend)}};
  for (const protocol::Package& package : side.load.packages)
    program["packages"].push_back(package.code_digest.value_or(package.path));
  return program;
}

void Bench::find_limits(std::span<const Side> sides, Conditions& conditions) {
  const Case& workload = sides.front().spec;
  if (!conditions.demand || std::ranges::none_of(sides, &Side::is_wanted)) return;
  // A card whose processes are not known may well have other tenants.
  const bool doubtful = workload.series.device != Device::kCpu &&
                        (conditions.telemetry.value_or(Telemetry{}).other_processes != 0 ||
                         std::ranges::any_of(sides, [](const Side& side) {
                           return side.disturbances.cause().has_value();
                         }));
  attempt_or_warn("the device's limits could not be measured", conditions.warnings,
                  [&] { conditions.limits = python.hardware.limits(workload, cold_, doubtful); });
}

}  // namespace torchgauge
