#include "harness/measure/launch.hpp"

#include <utility>

#include "harness/compile/artifacts.hpp"
#include "harness/measure/reply_checks.hpp"

namespace torchgauge {
namespace {

constexpr double kWarmUpMs = 100;
constexpr int kMaxWarmUpRuns = 20;
constexpr double kSettledRatio = 1.3;
/// Dynamo may need a second run to settle which sizes are dynamic, and seldom a third.
constexpr int kMaxCompilingRuns = 4;

/// A first run this long is warm-up enough, once one launch has shown that the second is no faster.
constexpr double self_warming_ms(Device device) { return device == Device::kCpu ? 1000 : 10'000; }

}  // namespace

Launch::Launch(const LaunchPlan& plan, Workers& workers, TimeLimit& limit, WorkerReports& reports)
    : plan_(plan),
      limit_(limit),
      reports_(reports),
      // Later launches would only repeat the first one's graphs.
      worker_(
          workers.take((reports.load_s.empty() ? watched : logged)(plan.worker, plan.artifacts))) {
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

Launch::Runs Launch::run(int iterations, std::optional<int> core, CompileWatch* watch) {
  for (int voided = 0; voided <= kMaxCompilingRuns; ++voided) {
    const protocol::TakeSample::Reply reply =
        worker_->call(protocol::TakeSample{.iterations = iterations, .core = core}, limit_, watch);
    check_times(reply, plan_.load, worker_->last_wait() / iterations);
    check_steps(reply, iterations, plan_.backend.spec.series);
    note(reply.evidence, iterations);
    if (reply.evidence.compilations == 0) return {.reply = reply, .voided = voided};
  }
  throw Error("{} compiled again in each of {} runs of the same input, so it has no steady time",
              plan_.load.backend, kMaxCompilingRuns + 1);
}

double Launch::first_run() {
  // Later launches find the first one's graphs in Inductor's cache.
  if (reports_.tracing) {
    const auto reply = run(1).reply;
    if (const auto& again = reply.evidence.tracing)
      reports_.warm_compile_s.push_back(again->compile_s);
    return reply.latency_ms;
  }
  std::optional<double>& peak = reports_.tracing_peak_host_bytes;
  CompileWatch watch(worker_->id(), [&](const StageCost& cost) {
    if (cost.stage == "lower") peak = std::max(peak, cost.peak_host_bytes);
  });
  const auto reply = run(1, std::nullopt, plan_.load.compiler ? &watch : nullptr).reply;
  reports_.tracing = reply.evidence.tracing;
  return reply.latency_ms;
}

double Launch::warm_up() {
  double warm_ms = first_run();
  if (const auto wanted = plan_.backend.spec.budget.warm_up) {
    for (const Stopwatch warming; warming.elapsed() < *wanted;) warm_ms = run(1).reply.latency_ms;
    return warm_ms;
  }
  std::optional<bool>& is_typical = reports_.first_run_is_typical;
  if (is_typical == true && warm_ms > self_warming_ms(plan_.load.device)) return warm_ms;
  // The first runs pay for one-off work, and say little about how long the others take.
  double spent_ms = 0;
  for (int runs = 0; runs < kMaxWarmUpRuns; ++runs) {
    const double before_ms = std::exchange(warm_ms, run(1).reply.latency_ms);
    const bool has_settled = before_ms < kSettledRatio * warm_ms;
    if (!is_typical) is_typical = has_settled;
    spent_ms += warm_ms;
    if (has_settled && spent_ms >= kWarmUpMs) break;
  }
  return warm_ms;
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
