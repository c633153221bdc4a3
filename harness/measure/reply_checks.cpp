#include "harness/measure/reply_checks.hpp"

#include <algorithm>
#include <numeric>

namespace torchgauge {
namespace {

constexpr double kClockSlack = 1.01;

void check_compiled(const protocol::RunCounters& counters, int runs, const Case& spec) {
  const Series& series = spec.series;
  const BackendKind& kind = spec.kind();
  const bool compiles = kind.host == Host::kExecutable ? counters.compiled_calls > 0
                                                       : kind.compiles != Compiles::kNever;
  const Work work(series);
  const std::int64_t expected =
      compiles ? runs * (work.timed_passes + (work.has_optimizer ? 1 : 0)) : 0;
  if (counters.compiled_calls == expected) return;
  throw Error(
      "{} made {} compiled calls where the work has {}, so its time is not that of the backend",
      series.backend, counters.compiled_calls, expected);
}

/// Inductor passes over graphs that it cannot record, and says so only in its log.
void check_replayed(const protocol::RunCounters& counters, int runs, const Series& series) {
  const Work work(series);
  const std::int64_t expected = runs * (work.task.has_new_tokens ? work.decode_steps : 1);
  if (counters.compilations > 0 || counters.replayed_calls >= expected) return;
  throw Error("{} replayed a graph in {} of {} steps, so its time is not that of cudagraphs",
              series.backend, counters.replayed_calls, expected);
}

}  // namespace

void check_times(const protocol::TakeSample::Reply& reply, const protocol::Load& load,
                 Seconds waited_per_run) {
  const double waited_ms = 1000 * waited_per_run.count();
  for (const double time_ms : {reply.latency_ms, reply.wall_ms.value_or(reply.latency_ms)}) {
    if (time_ms > 0 && time_ms <= kClockSlack * waited_ms) continue;
    throw Error("the worker reported {:g} ms for a run, where the runner waited {:g} ms", time_ms,
                waited_ms);
  }
  double rest_ms = kClockSlack * reply.latency_ms;
  for (const std::string& phase : load.phases) {
    rest_ms -= reply.phases[phase].value_or(0);
    if (reply.phases[phase] <= 0 || rest_ms < 0)
      throw Error("the worker's \"{}\" is missing, or is not within its \"latency_ms\"", phase);
  }
}

void check_steps(const protocol::TakeSample::Reply& reply, int runs, const Series& series) {
  const std::vector<double>& times = reply.step_ms;
  const std::int64_t steps = runs * Work(series).decode_steps;
  if (times.empty() ||
      (std::ssize(times) == steps && std::ranges::min(times) > 0 &&
       std::reduce(times.begin(), times.end()) <= kClockSlack * runs * reply.latency_ms))
    return;
  throw Error("the worker's \"step_ms\" are not {} positive times within its \"latency_ms\"",
              steps);
}

void check_numerics(std::optional<Numerics> reported, Numerics wanted) {
  if (reported.value_or(Numerics{}) == wanted) return;
  throw Error("the worker's numerics are {}, where the case has {}",
              reported ? dump_json(*reported) : "not reported", dump_json(wanted));
}

void check_counters(const protocol::RunCounters& counters, int runs, const LaunchPlan& plan) {
  check_compiled(counters, runs, plan.backend.spec);
  if (plan.load.cudagraphs) check_replayed(counters, runs, plan.backend.spec.series);
  check_numerics(counters.numerics, plan.load.numerics);
  if (!Work(plan.backend.spec.series).gives_logits) {
    if (std::ssize(counters.checksums) == runs) return;
    throw Error("the worker's evidence has {} \"checksums\" for {} runs", counters.checksums.size(),
                runs);
  }
  if (counters.token_digests.empty()) throw Error("the worker's evidence has no \"token_digests\"");
}

}  // namespace torchgauge
