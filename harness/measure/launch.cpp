#include "harness/measure/launch.hpp"

#include <utility>

#include "harness/compile/artifacts.hpp"
#include "harness/measure/reply_checks.hpp"
#include "harness/process/tree_memory.hpp"

namespace torchgauge {
namespace {

constexpr double kWarmUpMs = 100;
constexpr int kMaxWarmUpRuns = 20;
constexpr double kSettledRatio = 1.3;
/// Dynamo may need a second run to settle which sizes are dynamic, and seldom a third.
constexpr int kMaxCompilingRuns = 4;

/// A first run this long is warm-up enough, unless a launch shows that the second is faster.
constexpr double self_warming_ms(Device device) { return device == Device::kCpu ? 1000 : 10'000; }

}  // namespace

Launch::Launch(const LaunchPlan& plan, Workers& workers, TimeLimit& limit, WorkerReports& reports)
    : plan_(plan),
      limit_(limit),
      reports_(reports),
      // Later launches would only repeat the first one's graphs.
      worker_(workers.take((reports.load_s.empty() ? watched : logged)(plan.worker, plan.artifacts),
                           limit)) {
  worker_->post(protocol::Hello{});
}

void Launch::await_start() {
  const std::vector<std::string> modes = worker_->await<protocol::Hello>(limit_).modes;
  const std::string_view mode = name_of(plan_.load.mode);
  if (plan_.backend.spec.kind().host != Host::kExecutable || std::ranges::count(modes, mode) > 0)
    return;
  throw CaseFailure(Status::kSkipped,
                    fmt::format("{} does not list {} among the \"modes\" of its reply to \"hello\"",
                                plan_.load.backend, mode));
}

protocol::Load::Reply Launch::load() {
  protocol::Load::Reply reply = worker_->call(plan_.load, limit_);
  if (!reply.load_s) throw Error("the reply to \"load\" is malformed: it has no \"load_s\"");
  reports_.load_s.push_back(*reply.load_s);
  reports_.patches = reply.patches;
  reports_.kernels = reply.kernels;
  return reply;
}

void Launch::note(const protocol::RunCounters& counters, int runs) {
  check_counters(counters, runs, plan_);
  reports_.numerics = counters.numerics;
  reports_.checksums.insert(counters.checksums.begin(), counters.checksums.end());
  for (const std::string& digest : counters.token_digests) {
    TokenChoice& choice = reports_.choices[digest];
    if (counters.tokens.contains(digest)) choice.tokens = counters.tokens.at(digest);
  }
  if (plan_.load.numerics.deterministic && reports_.choices.size() > 1) {
    throw CaseFailure(
        Status::kFailAccuracy,
        "runs of the same input chose different tokens, though the case is deterministic");
  }
}

Footprints Launch::load_for_ledger(TimeLimit& limit) {
  const auto held = [&](std::optional<double> device_bytes) {
    Footprint footprint = group_footprint(worker_->id());
    footprint.device_bytes = device_bytes;
    return footprint;
  };
  Footprints stages{{LedgerStage::kStart, held(std::nullopt)}};
  stages[LedgerStage::kLoad] = held(load().device_bytes);
  const auto reply = worker_->call(protocol::MeasureMemory{.stages = true}, limit);
  // The time of a run that compiles, or that prefills first, says nothing of the others.
  if (!plan_.load.compiler && task_of(plan_.load.mode).times_prompt)
    latency_ms_ = 1000 * worker_->last_wait().count();
  if (reply.after_prefill) stages[LedgerStage::kPrefill] = *reply.after_prefill;
  // A user's worker need not tell, and is then seen from outside.
  if (task_of(plan_.load.mode).has_new_tokens)
    stages[LedgerStage::kDecode] = reply.after_decode.value_or(held(std::nullopt));
  return stages;
}

Launch::Runs Launch::take_turn(const protocol::TakeSample& request, CompileWatch* watch) {
  protocol::TakeSample::Reply& reply = underway_.reply;
  if (!reply.paused) underway_.waited = {};
  reply = reply.paused
              ? worker_->call(protocol::Resume<protocol::TakeSample>{.core = request.core}, limit_)
              : worker_->call(request, limit_, watch);
  underway_.waited += worker_->last_wait();
  if (reply.paused && !request.steps_per_turn) throw Error("the worker paused unasked");
  if (reply.paused) return underway_;
  check_times(reply, plan_.load, underway_.waited / request.iterations);
  check_steps(reply, request.iterations, plan_.backend.spec.series);
  note(reply.evidence, request.iterations);
  if (reply.evidence.compilations == 0) {
    latency_ms_ = reply.latency_ms;
    if (!reply.step_ms.empty()) step_ms_ = median(reply.step_ms);
    return std::exchange(underway_, {});
  }
  if (++underway_.voided > kMaxCompilingRuns) {
    throw Error("{} compiled again in each of {} runs of the same input, so it has no steady time",
                plan_.load.backend, kMaxCompilingRuns + 1);
  }
  return {.reply = {.core = reply.core, .paused = true}};
}

Launch::Runs Launch::run(int iterations, std::optional<int> core, CompileWatch* watch) {
  while (true) {
    Runs runs = take_turn({.iterations = iterations, .core = core}, watch);
    if (!runs.reply.paused) return runs;
  }
}

void Launch::first_run() {
  // Later launches find the first one's graphs in Inductor's cache.
  if (reports_.tracing) {
    if (const auto again = run(1).reply.evidence.tracing)
      reports_.warm_compile_s.push_back(again->compile_s);
    return;
  }
  std::optional<double>& peak = reports_.tracing_peak_host_bytes;
  CompileWatch watch(worker_->id(), [&](const StageCost& cost) {
    if (cost.stage == "lower") peak = std::max(peak, cost.peak_host_bytes);
  });
  reports_.tracing =
      run(1, std::nullopt, plan_.load.compiler ? &watch : nullptr).reply.evidence.tracing;
}

// The first runs pay for one-off work, and say little about how long the others take.
void Launch::run_until_settled() {
  double spent_ms = 0;
  for (int runs = 0; runs < kMaxWarmUpRuns; ++runs) {
    const double before_ms = latency_ms_;
    spent_ms += run(1).reply.latency_ms;
    const bool has_settled = before_ms < kSettledRatio * latency_ms_;
    if (!reports_.first_run_is_typical) reports_.first_run_is_typical = has_settled;
    if (has_settled && spent_ms >= kWarmUpMs) break;
  }
}

void Launch::warm_up() {
  if (latency_ms_ == 0) first_run();
  if (const auto wanted = plan_.backend.spec.budget.warm_up) {
    for (const Stopwatch warming; warming.elapsed() < *wanted;) run(1);
  } else if (reports_.first_run_is_typical == false ||
             latency_ms_ <= self_warming_ms(plan_.load.device)) {
    run_until_settled();
  } else if (!reports_.first_run_is_typical) {
    unconfirmed_ms_ = latency_ms_;
  }
}

bool Launch::confirm_warm_up(double sample_ms) {
  const std::optional<double> first_ms = std::exchange(unconfirmed_ms_, std::nullopt);
  if (!first_ms) return true;
  const bool is_typical = *first_ms < kSettledRatio * sample_ms;
  reports_.first_run_is_typical = is_typical;
  if (!is_typical) run_until_settled();
  return is_typical;
}

TokenChoice* Launch::capture(const protocol::Capture& request) {
  const protocol::RunCounters counters = worker_->call(request, limit_);
  note(counters, 1);
  if (counters.compilations > 0)
    throw Error("the run to be checked compiled code of its own, which is not what was timed");
  return counters.token_digests.empty() ? nullptr
                                        : &reports_.choices.at(counters.token_digests.front());
}

}  // namespace torchgauge
