#include "harness/measure/runner.hpp"

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/measure/ab_outcome.hpp"
#include "harness/measure/launch.hpp"
#include "harness/measure/sampler.hpp"
#include "harness/results/run_json.hpp"
#include "harness/suite/keys.hpp"

namespace torchgauge {
namespace {

std::string file_stem(const Series& series, const std::string& run_id) {
  std::string model = fs::path(series.model).filename().string().substr(0, 64);
  std::ranges::replace_if(model, [](unsigned char c) { return std::isalnum(c) == 0; }, '-');
  return fmt::format("{}_{}_{}_{:.12}", model, series.backend, name_of(series.mode),
                     digest(run_id + dump_json(series)));
}

/// What is no one side's fault, such as a full disk, ends them all.
void attempt_for_all(std::span<Side> sides, const std::function<void()>& work) {
  const std::optional<CaseFailure> trouble = attempt(work);
  for (Side& side : sides) {
    if (!side.failure) side.failure = trouble;
  }
}

}  // namespace

Runner::Runner(RunnerOptions options, Progress& progress)
    : options_(std::move(options)), progress_(progress), workers_(progress) {}

Bench& Runner::bench(const std::optional<std::string>& python) {
  return benches_.try_emplace(python, python, options_.cold, workers_, progress_).first->second;
}

void Runner::measure_alone(Side& side, CardWatch& card, const fs::path& folder,
                           const std::string& run_id) {
  if (!side.is_wanted()) {
    // A baseline with no row has no memory to measure, but is judged like any other.
    if (side.failure || !side.has_untold_choice()) return;
    Launch again(side, workers_);
    again.await_start();
    again.load();
    again.warm_up();
    again.capture_untold_choices(folder);
    return;
  }
  progress_.stage(fmt::format("measuring the memory of {}", side.title()));
  Launch alone(side, workers_);
  alone.await_start();
  alone.load_for_ledger();
  alone.warm_up();
  alone.measure_memory();
  alone.measure_energy(card);
  alone.capture_untold_choices(folder);
  if (!options_.profiles) return;
  progress_.stage(fmt::format("profiling {}", side.title()));
  alone.profile(*options_.profiles / (file_stem(side.spec.series, run_id) + ".trace.json"));
}

Turn Runner::take_turn(std::span<Workload> workloads, Use use) {
  std::set<std::string> gpus;
  Use cores = Use::kWorking;
  for (const Workload& workload : workloads) {
    const Case& spec = workload.sides.front().spec;
    gpus.merge(workload.bench->python.hardware.gpus_of(spec));
    if (spec.series.device == Device::kCpu) cores = use;
  }
  return {gpus, cores, progress_};
}

void Runner::prepare(std::span<Side> sides, std::span<Workload> workloads,
                     const std::string& run_id) {
  // A cold compile is timed.
  const Turn turn = take_turn(workloads, options_.cold ? Use::kTiming : Use::kWorking);
  for (Workload& workload : workloads) {
    const fs::path& folder = workload.files.path();
    for (Side& side : workload.sides) {
      const std::string stem = file_stem(side.spec.series, run_id);
      side.capture = (side.has_row ? options_.save_outputs.value_or(folder) : folder) /
                     (stem + ".safetensors");
      side.experts = folder / (stem + ".experts.safetensors");
    }
    end_rivals_together(sides);
    workload.bench->prepare(workload.sides, workload.upcoming, folder, workload.conditions);
  }
}

void Runner::take_times(std::span<Side> sides, std::span<Workload> workloads,
                        const std::string& run_id) {
  const Turn turn = take_turn(workloads, Use::kTiming);
  CardWatch card;
  CardWatch unwatched;  // NOLINT(misc-const-correctness): it is bound to a plain reference.
  std::optional<DeviceChoice> watched;
  for (const Workload& workload : workloads) {
    const DeviceChoice device = workload.sides.front().spec.device();
    if (device.kind == Device::kCpu || std::ranges::none_of(workload.sides, &Side::is_wanted))
      continue;
    card = CardWatch(device.kind, workload.bench->python.hardware.gpu(device).address,
                     workload.bench->python.installation.toolkit());
    watched = device;
  }

  const Sampling sampling = sample_sides(sides, workers_, card, progress_);

  for (Workload& workload : workloads) {
    CardWatch& own_card = workload.sides.front().spec.device() == watched ? card : unwatched;
    workload.conditions.sampling = sampling;
    workload.conditions.telemetry = own_card.telemetry();
    std::ranges::copy(own_card.warnings(), std::back_inserter(workload.conditions.warnings));
    for (Side& side : workload.sides) measure_alone(side, own_card, workload.files.path(), run_id);
  }
}

void Runner::measure(std::span<Side> sides, std::span<Workload> workloads,
                     const std::string& run_id) {
  end_rivals_together(sides);
  if (std::ranges::none_of(sides, &Side::is_wanted)) return;
  const CacheScope weights_and_packages;
  prepare(sides, workloads, run_id);
  take_times(sides, workloads, run_id);
  for (const Workload& workload : workloads) {
    const Turn turn = take_turn(workloads, Use::kWorking);
    // In `ab` that is A's, so a kernel that B breaks for its reference too is still caught.
    workload.bench->judge(workload.sides, workload.files.path(), *workloads.front().bench);
  }
  for (Workload& workload : workloads)
    workload.bench->find_limits(workload.sides, workload.conditions);
}

std::vector<Result> Runner::run_workload(std::span<const Case> cases,
                                         std::span<const Case> upcoming,
                                         const std::string& run_id) {
  std::vector<Side> sides = make_sides(cases);
  Conditions conditions;
  attempt_for_all(sides, [&] {
    Workload workload{.bench = &bench(), .sides = sides, .upcoming = upcoming};
    measure(sides, {&workload, 1}, run_id);
    conditions = workload.conditions;
  });

  std::vector<Result> results;
  for (const Side& side : sides) {
    if (!side.has_row) continue;
    Result& result = results.emplace_back(result_of(side, conditions));
    Case pinned = side.spec;
    result.revision = bench().models.sources().revision(pinned);
    if (result.revision) pinned.source.revision = result.revision;
    result.command = fmt::format("{} run{}{}", options_.program, masked(flags_of(pinned)),
                                 options_.cold ? " --cold" : "");
    if (options_.save_outputs && !side.failure) result.outputs = side.capture;
  }
  return results;
}

void Runner::run(std::span<const Case> cases, const std::string& run_id,
                 const std::function<void(Result)>& on_result) {
  std::size_t done = 0;
  for (const std::span<const Case> workload : workloads_of(cases)) {
    throw_if_interrupted();
    const Series& series = workload.front().series;
    progress_.subject(fmt::format("[{}/{}] {} {} {} {}", done + 1, cases.size(), series.model,
                                  name_of(series.mode), name_of(series.dtype),
                                  shape_label(series)));
    for (Result& result : run_workload(workload, cases.subspan(done), run_id))
      on_result(std::move(result));
    done += workload.size();
  }
}

Result Runner::compare(Bench& a_bench, const Case& a, Bench& b_bench, const Case& b,
                       double confidence) {
  throw_if_interrupted();
  std::vector<Side> sides = make_rivals(a, b, confidence);
  std::array<Conditions, 2> conditions;
  bool same_program = false;
  attempt_for_all(sides, [&] {
    std::array workloads{Workload{.bench = &a_bench, .sides = std::span(sides).first(1)},
                         Workload{.bench = &b_bench, .sides = std::span(sides).last(1)}};
    measure(sides, workloads, /*run_id=*/"");
    conditions = {workloads.front().conditions, workloads.back().conditions};
    same_program =
        std::ranges::none_of(sides, [](const Side& side) { return side.samples.empty(); }) &&
        a_bench.program_of(sides.front()) == b_bench.program_of(sides.back());
  });
  Result result =
      ab_result(sides.front(), conditions.front(), sides.back(), conditions.back(), same_program);
  result.revision = b_bench.models.sources().revision(b);
  return result;
}

}  // namespace torchgauge
