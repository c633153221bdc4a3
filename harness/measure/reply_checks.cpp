#include "harness/measure/evidence.hpp"

#include <algorithm>

namespace torchgauge {
namespace {

void check_compiled(const protocol::RunCounters& evidence, int runs, const Case& spec) {
  const Series& series = spec.series;
  const BackendKind kind = spec.kind();
  const bool compiles = kind.host == Host::kExecutable ? evidence.compiled_calls > 0
                                                       : kind.compiles != Compiles::kNever;
  const std::int64_t expected = compiles ? runs * std::max<std::int64_t>(1, series.new_tokens) : 0;
  if (evidence.compiled_calls == expected) return;
  throw Error(
      "{} made {} compiled calls where the work has {}, so its time is not that of the backend",
      series.backend, evidence.compiled_calls, expected);
}

/// Inductor passes over graphs that it cannot record, and says so only in its log.
void check_replayed(const protocol::RunCounters& evidence, int runs, const Series& series) {
  const std::int64_t expected = runs * (series.mode == Mode::kForward ? 1 : series.new_tokens - 1);
  if (evidence.compilations > 0 || evidence.replayed_calls >= expected) return;
  throw Error("{} replayed a graph in {} of {} steps, so its time is not that of cudagraphs",
              series.backend, evidence.replayed_calls, expected);
}

}  // namespace

void check_times(const protocol::TakeSample::Reply& reply, Mode mode, Seconds waited_per_run) {
  constexpr double kClockSlack = 1.01;
  const double waited_ms = 1000 * waited_per_run.count();
  for (const double time_ms : {reply.latency_ms, reply.wall_ms.value_or(reply.latency_ms)}) {
    if (time_ms > 0 && time_ms <= kClockSlack * waited_ms) continue;
    throw Error("the worker reported {:g} ms for a run, where the runner waited {:g} ms", time_ms,
                waited_ms);
  }
  if (mode == Mode::kGenerate &&
      (reply.ttft_ms <= 0 || reply.ttft_ms > kClockSlack * reply.latency_ms))
    throw Error("the worker's \"ttft_ms\" is missing, or is not within its \"latency_ms\"");
}

void check_numerics(std::optional<Numerics> reported, Numerics wanted) {
  if (reported.value_or(Numerics{}) == wanted) return;
  throw Error("the worker's numerics are {}, where the case has {}",
              reported ? dump_json(*reported) : "not reported", dump_json(wanted));
}

void check_evidence(const protocol::RunCounters& evidence, int runs, Side& side) {
  check_compiled(evidence, runs, side.spec);
  if (side.load.cudagraphs) check_replayed(evidence, runs, side.spec.series);
  check_numerics(evidence.numerics, side.load.numerics);
  side.numerics = evidence.numerics;
  if (evidence.token_digests.empty()) throw Error("the worker's evidence has no \"token_digests\"");
  for (const std::string& digest : evidence.token_digests) {
    TokenChoice& choice = side.choices[digest];
    if (evidence.tokens.contains(digest)) choice.tokens = evidence.tokens.at(digest);
  }
  if (side.load.numerics.deterministic && side.choices.size() > 1) {
    throw CaseFailure(
        Status::kFailAccuracy,
        "runs of the same input chose different tokens, though the case is deterministic");
  }
}

}  // namespace torchgauge
