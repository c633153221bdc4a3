#include "harness/measure/launch.hpp"

#include <cmath>

#include "harness/measure/evidence.hpp"
#include "harness/measure/timing.hpp"
#include "harness/process/tree_memory.hpp"

namespace torchgauge {
namespace {

constexpr double kWarmUpMs = 100;
constexpr int kMaxWarmUpRuns = 20;
/// Dynamo may need a second run to settle which sizes are dynamic, and seldom a third.
constexpr int kMaxCompilingRuns = 4;

/// A first run this long is warm-up enough. On a GPU it includes seconds of one-off work.
constexpr double self_warming_ms(Device device) { return device == Device::kCpu ? 1000 : 10'000; }

/// The card's counter moves only every 20 to 100 ms.
constexpr double kEnergyMs = 2000;

}  // namespace

Launch::Launch(Side& side, Workers& workers) : side_(&side) {
  side.step([&] {
    worker_ = workers.take(side.worker);
    worker_->post(protocol::Hello{});
  });
}

template <typename Step>
void Launch::step(const Step& work) {
  side_->step([&] {
    worker_->process().resume();
    work();
    worker_->process().suspend();
  });
  if (side_->failure) worker_.reset();
}

protocol::TakeSample::Reply Launch::run(int iterations, int& voided, std::optional<int> core,
                                        CompileWatch* watch) {
  for (int attempts = 0; attempts <= kMaxCompilingRuns; ++attempts, ++voided) {
    const Stopwatch waited;
    protocol::TakeSample::Reply reply = worker_->call(
        protocol::TakeSample{.iterations = iterations, .core = core}, side_->limit, watch);
    check_times(reply, side_->load.mode, waited.elapsed() / iterations);
    check_evidence(reply.evidence, iterations, *side_);
    if (reply.evidence.compilations == 0) return reply;
  }
  throw Error("{} compiled again in each of {} runs of the same input, so it has no steady time",
              side_->spec.series.backend, kMaxCompilingRuns + 1);
}

void Launch::await_start() {
  step([&] { worker_->await<protocol::Hello>(side_->limit); });
}

protocol::Load::Reply Launch::request_load() {
  const protocol::Load::Reply reply = worker_->call(side_->load, side_->limit);
  if (!reply.load_s) throw Error("the reply to \"load\" is malformed: it has no \"load_s\"");
  side_->load_s.push_back(*reply.load_s);
  return reply;
}

void Launch::load() {
  step([&] { request_load(); });
}

void Launch::load_for_ledger() {
  step([&] {
    const auto held = [&](std::optional<double> device_bytes) {
      Footprint footprint = group_footprint(worker_->process().id());
      footprint.device_bytes = device_bytes;
      return footprint;
    };
    Footprints& stages = side_->footprints;
    stages[LedgerStage::kStart] = held(std::nullopt);
    stages[LedgerStage::kLoad] = held(request_load().device_bytes);
    const auto reply = worker_->call(protocol::MeasureMemory{.stages = true}, side_->limit);
    if (reply.after_prefill) stages[LedgerStage::kPrefill] = *reply.after_prefill;
    if (reply.after_decode) stages[LedgerStage::kDecode] = *reply.after_decode;
    // A user's worker need not tell, and is then seen from outside.
    if (side_->load.mode == Mode::kGenerate)
      stages.try_emplace(LedgerStage::kDecode, held(std::nullopt));
  });
}

double Launch::first_run() {
  int compiling_runs = 0;
  // Later launches find the first one's graphs in Inductor's cache.
  if (side_->tracing) return run(1, compiling_runs).latency_ms;
  std::optional<double>& peak = side_->tracing_peak_host_bytes;
  CompileWatch watch(worker_->process().id(), [&](const StageCost& cost) {
    if (cost.stage == "lower") peak = std::max(peak, cost.peak_host_bytes);
  });
  const protocol::TakeSample::Reply reply =
      run(1, compiling_runs, std::nullopt, side_->load.compiler ? &watch : nullptr);
  side_->tracing = reply.evidence.tracing;
  return reply.latency_ms;
}

void Launch::warm_up() {
  step([&] {
    warm_ms_ = first_run();
    int compiling_runs = 0;
    if (const auto wanted = side_->spec.budget.warm_up) {
      for (const Stopwatch warming; warming.elapsed() < *wanted;)
        warm_ms_ = run(1, compiling_runs).latency_ms;
      return;
    }
    if (warm_ms_ > self_warming_ms(side_->load.device)) return;
    // The first run pays for one-off work, and says little about how long the others take.
    double spent_ms = 0;
    for (int runs = 0; spent_ms < kWarmUpMs && runs < kMaxWarmUpRuns; ++runs) {
      warm_ms_ = run(1, compiling_runs).latency_ms;
      spent_ms += warm_ms_;
    }
  });
}

void Launch::sample(int launch, int round, int iterations, std::optional<int>& core,
                    const std::function<std::optional<std::string>()>& look_at_card) {
  struct Attempt {
    protocol::TakeSample::Reply reply;
    Seconds waited{};
    Disturbance disturbance;
  };
  const auto take = [&] {
    Attempt taken;
    const Seconds used = side_->limit.used;
    taken.disturbance = disturbance_during(worker_->process().id(), [&] {
      taken.reply = run(iterations, side_->voided_samples, core);
    });
    taken.waited = side_->limit.used - used;
    if (const auto trouble = look_at_card()) taken.disturbance = {.share = 1, .cause = *trouble};
    return taken;
  };
  step([&] {
    const Seconds used = side_->limit.used;
    Attempt best = take();
    int attempts = 1;
    for (; !side_->is_short_of_time() && side_->disturbances.is_worth_retaking(
                                             best.disturbance, attempts, side_->limit.used - used);
         ++attempts) {
      if (Attempt next = take(); next.disturbance.share < best.disturbance.share)
        best = std::move(next);
    }
    side_->disturbances.keep(launch, best.disturbance, attempts);
    const protocol::TakeSample::Reply& reply = best.reply;
    core = reply.core;
    side_->waited += best.waited;
    side_->sampled += Seconds(reply.latency_ms * iterations / 1000);
    side_->samples.push_back({.launch = launch,
                              .round = round,
                              .iterations = iterations,
                              .latency_ms = reply.latency_ms,
                              .ttft_ms = reply.ttft_ms,
                              .wall_ms = reply.wall_ms});
  });
}

void Launch::check_clock() {
  constexpr double kLeastShare = 0.005;
  step([&] {
    if (side_->sampled >= kLeastShare * side_->waited) return;
    throw Error(
        "the worker's samples add up to {:.3g} s, where the runner waited {:.3g} s; are they in "
        "milliseconds?",
        side_->sampled.count(), side_->waited.count());
  });
}

TokenChoice& Launch::request_capture(const protocol::Capture& request) {
  const protocol::RunCounters evidence = worker_->call(request, side_->limit);
  check_evidence(evidence, 1, *side_);
  if (evidence.compilations > 0)
    throw Error("the run to be checked compiled code of its own, which is not what was timed");
  return side_->choices.at(evidence.token_digests.front());
}

void Launch::capture() {
  step([&] {
    // Sampling may have started over.
    for (auto& [digest, choice] : side_->choices) choice.capture.reset();
    fs::remove(side_->experts);
    request_capture({.output = side_->capture, .experts = side_->experts}).capture = side_->capture;
  });
}

void Launch::capture_untold_choices(const fs::path& folder) {
  constexpr int kMaxCaptures = 16;
  step([&] {
    for (int i = 0; i < kMaxCaptures && side_->has_untold_choice(); ++i) {
      const fs::path output = folder / fmt::format("{}-{}", i, side_->capture.filename().string());
      TokenChoice& choice = request_capture({.output = output});
      if (choice.can_be_judged()) {
        fs::remove(output);
      } else {
        choice.capture = output;
      }
    }
  });
}

void Launch::measure_memory() {
  step([&] { side_->memory = worker_->call(protocol::MeasureMemory{}, side_->limit); });
}

void Launch::measure_energy(CardWatch& card) {
  if (!card.counts_energy()) return;
  step([&] {
    const Series& series = side_->spec.series;
    const auto runs = static_cast<int>(std::ceil(kEnergyMs / latency_of(side_->samples).value));
    int voided = 0;
    const std::optional<double> joules = card.joules_of([&] { run(runs, voided); });
    const std::int64_t tokens =
        series.batch_size *
        (series.mode == Mode::kForward ? series.prompt_tokens : series.new_tokens);
    if (joules && voided == 0)
      side_->joules_per_token = *joules / static_cast<double>(runs * tokens);
  });
}

void Launch::profile(const fs::path& trace) {
  if (side_->failure) return;
  worker_->process().resume();
  attempt_or_warn("no profile", side_->warnings, [&] {
    // It is no part of the case's result, and so has a time limit of its own.
    TimeLimit limit{.allowed = side_->limit.allowed};
    fs::remove(trace);
    worker_->call(protocol::Profile{.output = trace}, limit);
    if (!fs::exists(trace)) throw Error("{} was not written", trace.string());
    side_->trace = trace;
  });
}

}  // namespace torchgauge
