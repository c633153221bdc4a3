#include "harness/worker/measure.hpp"

#include <ATen/ops/cat.h>
#include <benchmark/benchmark.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/base/system.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

void note_tokens(protocol::RunCounters& evidence, const at::Tensor& tokens) {
  const at::Tensor packed = tokens.cpu().contiguous();
  const std::span values(packed.const_data_ptr<std::int64_t>(),
                         static_cast<std::size_t>(packed.numel()));
  const std::string seen = digest(std::as_bytes(values));
  if (evidence.tokens.try_emplace(seen, values.begin(), values.end()).second)
    evidence.token_digests.push_back(seen);
}

/// What the runs since `before` did.
void note_calls(protocol::RunCounters& evidence, const Workload& workload, Calls before) {
  const Calls now = workload.backend().calls();
  evidence.compiled_calls = now.compiled - before.compiled;
  evidence.replayed_calls = now.replayed - before.replayed;
  evidence.numerics = numerics_of(workload.input_ids().device());
}

/// Moves this thread, and leaves it free: threads that it starts would inherit a binding.
void move_to(int core) {
  constexpr Seconds kForOthersToMoveAway{0.002};
  cpu_set_t allowed;
  if (core == sched_getcpu() || sched_getaffinity(0, sizeof allowed, &allowed) != 0 ||
      !CPU_ISSET(core, &allowed))
    return;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(core, &only);
  sched_setaffinity(0, sizeof only, &only);
  for (const Stopwatch held; held.elapsed() < kForOthersToMoveAway;) continue;
  sched_setaffinity(0, sizeof allowed, &allowed);
}

/// What the routers chose in the last call, as [batch, tokens, picks]. Undefined with no router.
at::Tensor experts_of_call(const Workload& workload, std::int64_t tokens) {
  const std::int64_t batch = workload.input_ids().size(0);
  std::vector<at::Tensor> picks = workload.backend().chosen_experts();
  for (at::Tensor& indices : picks) {
    if (indices.numel() % (batch * tokens) != 0) return {};
    indices = indices.reshape({batch, tokens, -1});
  }
  return picks.empty() ? at::Tensor() : at::cat(picks, 2).cpu();
}

/// Undefined unless every token has as many picks, as under any router.
at::Tensor joined_calls(const std::vector<at::Tensor>& calls) {
  const bool are_alike = std::ranges::all_of(calls, [&](const at::Tensor& call) {
    return call.defined() && call.size(2) == calls.front().size(2);
  });
  return are_alike ? at::cat(calls, 1) : at::Tensor();
}

class SampleReporter : public benchmark::BenchmarkReporter {
 public:
  explicit SampleReporter(protocol::TakeSample::Reply& reply) : reply_(&reply) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    const Run& run = runs.at(0);
    reply_->latency_ms = run.GetAdjustedRealTime();
    const auto mean = [&](const char* name) -> std::optional<double> {
      if (!run.counters.contains(name)) return std::nullopt;
      return run.counters.at(name).value / static_cast<double>(run.iterations);
    };
    reply_->ttft_ms = mean("ttft_ms");
    reply_->wall_ms = mean("wall_ms");
  }

 private:
  protocol::TakeSample::Reply* reply_;
};

}  // namespace

protocol::TakeSample::Reply take_sample(Workload& workload, const protocol::TakeSample& request) {
  protocol::TakeSample::Reply reply;
  const Calls before = workload.backend().calls();
  const auto body = [&](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      const Workload::Outcome outcome = workload.run();
      state.SetIterationTime(outcome.latency_ms / 1000);
      if (outcome.ttft_ms) state.counters["ttft_ms"].value += *outcome.ttft_ms;
      if (outcome.wall_ms) state.counters["wall_ms"].value += *outcome.wall_ms;
      note_tokens(reply.evidence, outcome.tokens);
    }
  };
  benchmark::ClearRegisteredBenchmarks();
  benchmark::RegisterBenchmark("sample", body)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond)
      ->Iterations(request.iterations)
      ->Repetitions(1);
  SampleReporter reporter(reply);
  if (request.core) move_to(*request.core);
  benchmark::RunSpecifiedBenchmarks(&reporter, "sample");
  reply.core = sched_getcpu();
  note_calls(reply.evidence, workload, before);
  return reply;
}

protocol::RunCounters capture(Workload& workload, const protocol::Capture& request) {
  const std::vector<std::int64_t> shape = workload.logits_shape();
  const bool generates = workload.mode() == Mode::kGenerate;
  std::map<std::string, TensorLayout> layouts{
      {"input_ids", models::layout_of(at::kLong, workload.input_ids().sizes())},
      {"logits", models::layout_of(at::kFloat, shape)}};
  if (generates) layouts["tokens"] = models::layout_of(at::kLong, {shape[0], shape[1]});
  const at::Tensor& features = workload.features();
  if (features.defined())
    layouts["input_features"] = models::layout_of(at::kFloat, features.sizes());
  const Safetensors file = Safetensors::create(request.output, layouts);
  if (features.defined()) models::mapped_tensor(file, "input_features").copy_(features);

  std::vector<at::Tensor> calls;
  const at::Tensor all_logits = models::mapped_tensor(file, "logits");
  const Calls before = workload.backend().calls();
  const Workload::Outcome outcome = workload.run([&](std::int64_t first_step,
                                                     const at::Tensor& logits) {
    const at::Tensor slot = all_logits.narrow(1, first_step, generates ? 1 : shape[1]);
    // A copy would broadcast logits of the wrong shape.
    if (logits.sizes() != slot.sizes())
      throw Error("the backend gave logits of shape {}, not {}", logits.sizes().vec(),
                  slot.sizes().vec());
    slot.copy_(logits);
    calls.push_back(experts_of_call(workload, first_step == 0 ? workload.input_ids().size(1) : 1));
  });
  models::mapped_tensor(file, "input_ids").copy_(workload.input_ids());
  if (generates) models::mapped_tensor(file, "tokens").copy_(outcome.tokens);

  if (const at::Tensor experts = joined_calls(calls); experts.defined() && request.experts) {
    const Safetensors choices = Safetensors::create(
        *request.experts, {{"experts", models::layout_of(at::kLong, experts.sizes())}});
    models::mapped_tensor(choices, "experts").copy_(experts);
  }
  file.mapping()->flush();  // Or the kernel would write it back during later samples.

  protocol::RunCounters evidence;
  note_calls(evidence, workload, before);
  note_tokens(evidence, outcome.tokens);
  return evidence;
}

protocol::MeasureMemory::Reply measure_memory(Workload& workload,
                                              const protocol::MeasureMemory& request) {
  const c10::Device device = workload.input_ids().device();
  if (request.stages) {
    protocol::MeasureMemory::Reply held;
    workload.run([&](std::int64_t first_step, const at::Tensor& /*logits*/) {
      if (first_step == 0) held.after_prefill = footprint(device);
    });
    if (workload.mode() == Mode::kGenerate) held.after_decode = footprint(device);
    return held;
  }
  const PeakMemory peak(device);
  for (int i = 0; i < request.iterations; ++i) workload.run();
  return peak.read();
}

}  // namespace torchgauge::worker
