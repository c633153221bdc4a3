#include "harness/worker/measure.hpp"

#include <benchmark/benchmark.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/base/system.hpp"
#include "harness/worker/line.hpp"
#include "models/tensors.hpp"

namespace torchgauge::worker {
namespace {

void note_tokens(protocol::RunCounters& counters, const at::Tensor& tokens) {
  const at::Tensor packed = tokens.cpu().contiguous();
  const std::span values(packed.const_data_ptr<std::int64_t>(),
                         static_cast<std::size_t>(packed.numel()));
  const std::string seen = digest(std::as_bytes(values));
  if (counters.tokens.try_emplace(seen, values.begin(), values.end()).second)
    counters.token_digests.push_back(seen);
}

/// What the runs since `before` did.
void note_calls(protocol::RunCounters& counters, const LoadedTask& task, Calls before) {
  const Calls now = task.calls();
  counters.compiled_calls = now.compiled - before.compiled;
  counters.replayed_calls = now.replayed - before.replayed;
  counters.numerics = numerics_of(task.loop().device());
}

/// Floating-point tensors are written as float32.
void write_tensors(const std::string& path, const models::NamedTensors& tensors) {
  std::map<std::string, TensorLayout> layouts;
  for (const auto& [name, tensor] : tensors)
    layouts[name] =
        models::layout_of(tensor.is_floating_point() ? at::kFloat : at::kLong, tensor.sizes());
  const Safetensors file = Safetensors::create(path, layouts);
  for (const auto& [name, tensor] : tensors) models::mapped_tensor(file, name).copy_(tensor);
  file.mapping()->flush();  // Or the kernel would write it back during later samples.
}

class SampleReporter : public benchmark::BenchmarkReporter {
 public:
  explicit SampleReporter(protocol::TakeSample::Reply& reply) : reply_(&reply) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    const Run& run = runs.at(0);
    reply_->latency_ms = run.GetAdjustedRealTime();
    const auto mean = [&](std::string_view name) -> std::optional<double> {
      const auto sum = run.counters.find(std::string(name));
      if (sum == run.counters.end()) return std::nullopt;
      return sum->second.value / static_cast<double>(run.iterations);
    };
    reply_->phases.spread(
        [&](std::string_view name, std::optional<double>& ms) { ms = mean(name); });
    reply_->wall_ms = mean(kWall.name);
  }

 private:
  protocol::TakeSample::Reply* reply_;
};

}  // namespace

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

protocol::TakeSample::Reply take_sample(LoadedTask& task, const protocol::TakeSample& request) {
  protocol::TakeSample::Reply reply;
  const Calls before = task.calls();
  PhaseClock::Pause pause;
  if (const auto turn = request.steps_per_turn) {
    pause = [turn = *turn](std::int64_t steps) {
      if (steps % turn != 0) return;
      if (const std::optional<int> core = pause_request()) move_to(*core);
    };
  }
  const auto body = [&](benchmark::State& state) {
    for ([[maybe_unused]] const auto iteration : state) {
      const auto [times, tokens] = task.run({}, pause);
      state.SetIterationTime(times.latency_ms / 1000);
      const auto add = [&](std::string_view name, std::optional<double> ms) {
        if (ms) state.counters[std::string(name)].value += *ms;
      };
      times.phases.spread(add);
      add(kWall.name, times.wall_ms);
      std::ranges::copy(times.step_ms, std::back_inserter(reply.step_ms));
      note_tokens(reply.evidence, tokens);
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
  note_calls(reply.evidence, task, before);
  return reply;
}

protocol::RunCounters capture(LoadedTask& task, const protocol::Capture& request) {
  const Calls before = task.calls();
  protocol::RunCounters counters;
  note_tokens(counters, task.run({.keep_outputs = true}).tokens);
  note_calls(counters, task, before);
  models::NamedTensors tensors = task.outputs();
  tensors.merge(task.loop().inputs());
  write_tensors(request.output, tensors);
  if (const at::Tensor experts = task.loop().experts(); experts.defined() && request.experts)
    write_tensors(*request.experts, {{"experts", experts}});
  return counters;
}

protocol::MeasureMemory::Reply measure_memory(LoadedTask& task,
                                              const protocol::MeasureMemory& request) {
  const c10::Device device = task.loop().device();
  if (request.stages) {
    protocol::MeasureMemory::Reply held;
    task.run({.after_prompt = [&] { held.after_prefill = footprint(device); }});
    held.after_decode = footprint(device);
    return held;
  }
  const PeakMemory peak(device);
  for (int i = 0; i < request.iterations; ++i) task.run();
  return peak.read();
}

}  // namespace torchgauge::worker
