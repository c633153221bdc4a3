#include "harness/measure/outcome.hpp"

#include "harness/measure/profiles.hpp"
#include "harness/measure/timing.hpp"
#include "harness/planning/memory.hpp"
#include "harness/planning/work_estimate.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

/// The median over the launches, with the spread of their mean.
Estimate across_single_values(const std::vector<double>& times_s) {
  if (std::ranges::min(times_s) <= 0) return {.value = median(times_s)};
  std::vector<std::vector<double>> launches;
  launches.reserve(times_s.size());
  for (const double seconds : times_s) launches.push_back({seconds});
  const Estimate mean = across_launches(launches);
  return scaled(mean, median(times_s) / mean.value);
}

void set_compile_cost(const CompileCost& cost, Result& result) {
  Metrics& metrics = result.metrics;
  metrics.set(kCompileTime, cost.compile_s);
  for (const auto& [stage, seconds] : cost.stage_s) {
    const std::string name = fmt::format("compile_{}_s", stage);
    if (find_metric(name) && seconds > 0) metrics.set(name, {.value = seconds});
  }
  metrics.set(kCompilePeakHost, cost.peak_host_bytes);
  metrics.set(kCompilePeakDevice, cost.peak_device_bytes);
  if (!result.demand) return;
  const double weights = result.demand->weight_bytes;
  if (cost.peak_host_bytes) metrics.set(kCompileHostRatio, *cost.peak_host_bytes / weights);
  if (cost.peak_device_bytes > 0)
    metrics.set(kCompileDeviceRatio, cost.peak_device_bytes.value_or(0) / weights);
}

void warn_of_breaks(Result& result) {
  constexpr int kMostWarnings = 5;
  int warned = 0;
  for (const auto& [reason, file, line] : result.break_reasons) {
    // Every optimizer's step has one, by design.
    if (file.value_or("").ends_with("torch/optim/optimizer.py") || warned++ >= kMostWarnings)
      continue;
    result.warnings.push_back(
        fmt::format("graph break: {}{}", reason.substr(0, reason.find('\n')),
                    file ? fmt::format(", at {}:{}", *file, line.value_or(0)) : ""));
  }
}

void add_compile_facts(const BackendRun& run, Result& result) {
  const WorkerReports& reports = run.timing.reports;
  std::set<std::string> patches(reports.patches.begin(), reports.patches.end());
  if (const auto& compiled = run.preparation.compiled) {
    result.compile_cache = compiled->cache;
    if (compiled->cost) set_compile_cost(*compiled->cost, result);
    for (const protocol::Package& package : compiled->packages)
      patches.insert(package.patches.begin(), package.patches.end());
  }
  result.patches.assign(patches.begin(), patches.end());
  if (!reports.tracing) return;
  const protocol::Tracing& tracing = *reports.tracing;
  // In a cold cache, a hit is one graph that equals another of the same model.
  const CompileCache when_warm = tracing.cache_hit ? CompileCache::kHit : CompileCache::kMiss;
  result.compile_cache = run.preparation.cold ? CompileCache::kCold : when_warm;
  if (result.compile_cache != CompileCache::kHit) {
    set_compile_cost({.compile_s = tracing.compile_s,
                      .stage_s = tracing.stage_s,
                      .peak_host_bytes = reports.tracing_peak_host_bytes,
                      .peak_device_bytes = tracing.peak_device_bytes},
                     result);
  }
  if (!reports.warm_compile_s.empty()) {
    result.metrics.set(kWarmCompileTime, across_single_values(reports.warm_compile_s));
  } else if (result.compile_cache == CompileCache::kHit) {
    result.metrics.set(kWarmCompileTime, tracing.compile_s);
  }
  for (const auto& [name, count] : tracing.counts)
    result.metrics.set(name, {.value = static_cast<double>(count)});
  result.break_reasons = tracing.break_reasons;
  warn_of_breaks(result);
  if (run.preparation.launch.load.dynamo.dynamic != protocol::Dynamic::kAutomatic &&
      !tracing.symbolic)
    result.warnings.emplace_back(
        "no graph has a dynamic size: Dynamo fixes a size of 1, and any that the model branches "
        "on");
}

std::optional<MemoryPlan> memory_plan_of(const BackendRun& run) {
  if (!run.model || task_of(run.plan.spec.series.mode).trains) return std::nullopt;
  MemoryPlan plan = plan_memory(*run.model, run.plan.spec.series);
  for (const protocol::Package& package : run.preparation.launch.load.packages)
    std::ranges::copy(package.arena_bytes, std::back_inserter(plan.arena_bytes));
  if (!plan.arena_bytes.empty()) plan.cache_bytes = plan.activation_bytes = std::nullopt;
  return plan;
}

void add_device_facts(const BackendRun& run, const Conditions& conditions, Result& result) {
  const protocol::Load& load = run.preparation.launch.load;
  const protocol::MeasureMemory::Reply& peaks = run.solo.peaks;
  result.metrics.set(kPeakHost, peaks.peak_host_bytes);
  if (!run.plan.spec.kind().has_own_allocator) {
    // A replay goes past the allocator, which then sees only a prefill that is not replayed.
    const TaskKind& task = task_of(load.mode);
    if (!load.cudagraphs || (!load.compiler && task.uses_kv_cache && task.times_prompt))
      result.metrics.set(kPeakDevice, peaks.peak_device_bytes);
    result.metrics.set(kPeakReserved, peaks.peak_reserved_bytes);
  }
  result.metrics.set(kPeakCard, peaks.peak_card_bytes);
  result.metrics.set(kEnergy, run.solo.joules_per_token);
  add_ledger(memory_plan_of(run), run.solo.footprints, result);
  result.numerics = run.solo.reports.numerics;
  result.telemetry = conditions.telemetry;
  result.limits = conditions.limits;
  std::ranges::copy(conditions.warnings, std::back_inserter(result.warnings));
  if (!result.demand || !conditions.limits) return;
  set_limit_shares(*result.demand, *conditions.limits, result.series, result.metrics);
  for (const Metric& metric : {kMatrixShare, kBandwidthShare}) {
    if (const auto share = result.metrics.get(metric); share && share->value > 100) {
      result.warnings.push_back(
          fmt::format("{} is {:.0f}, so the model fits in the device's cache, or the limit was "
                      "measured on a busy machine; --cold measures it again",
                      metric.name, share->value));
    }
  }
}

void add_prediction(const BackendRun& run, const Conditions& conditions, Result& result) {
  const std::optional<MemoryPlan> plan = memory_plan_of(run);
  if (!plan || !result.demand || run.plan.spec.skip_reason) return;
  result.predicted
      .emplace(conditions.limits ? roofline(*result.demand, *conditions.limits, result.series)
                                 : Prediction{})
      .memory_bytes = plan->peak_bytes();
}

Estimate as_stopped(const Estimate& estimate, const BackendRun& run, const Sampling& sampling) {
  return sampling.stopped_by == StoppedBy::kPrecision
             ? after_stopping(estimate, sampling.launches,
                              run.plan.spec.budget.precision_percent / 100)
             : estimate;
}

void warn_of_drift(const BackendRun& run, Result& result) {
  const std::optional<double> drift = latency_drift(run.timing.samples);
  if (drift > 1) {
    result.warnings.push_back(fmt::format(
        "warm-up is unfinished: the first samples of a launch are {:.1f}% slower than the last; "
        "--warm-up SECONDS makes it longer",
        100 * (drift.value_or(1) - 1)));
  }
}

void add_times(const BackendRun& run, const Conditions& conditions, Result& result) {
  result.disturbed = run.timing.disturbances.cause();
  result.sampling = conditions.sampling;
  result.sampling->retaken = run.timing.disturbances.retaken();
  result.samples = run.timing.samples;
  set_timing_metrics(result.series, run.timing.samples,
                     as_stopped(latency_of(run.timing.samples), run, conditions.sampling),
                     result.metrics);
  const bool encodes_prompt = run.preparation.launch.load.dimensions.encodes_prompt;
  add_token_times(run.timing.steps, encodes_prompt ? 1 : result.series.prompt_tokens, result);
  warn_of_drift(run, result);
  if (run.timing.voided_samples > 0) {
    result.warnings.push_back(fmt::format(
        "{} of its samples held a recompile, and were taken again", run.timing.voided_samples));
  }
}

void add_quality(const Quality& quality, Result& result) {
  const Quantization& found = result.quantization.emplace(quality.quantization);
  result.metrics.set(kKlDivergence, quality.kl_divergence);
  result.metrics.set(kTopAgreement, quality.top1_agreement);
  if (2 * found.weights.parameters >= found.all_parameters) return;
  result.warnings.push_back(
      fmt::format("only {}% of the parameters are quantised; embeddings, the head and stacked "
                  "experts are not",
                  100 * found.weights.parameters / found.all_parameters));
}

}  // namespace

Result own_result(const BackendRun& run, const Conditions& conditions) {
  Result result{.series = run.plan.spec.series,
                .status = run.status(),
                .message = run.message(),
                .warnings = run.warnings,
                .seed = run.plan.spec.seed,
                .log = run.log()};
  result.artifacts = run.artifacts;
  result.explanation = run.diagnosis;
  for (const auto& warnings : {run.solo.warnings, run.accuracy.warnings})
    std::ranges::copy(warnings, std::back_inserter(result.warnings));
  if (run.model) result.demand = estimate_work(*run.model, result.series);
  if (const auto& counted = run.accuracy.work; counted && !result.demand)
    result.demand = {.prefill_flops = counted->flops, .weight_bytes = counted->weight_bytes};
  add_compile_facts(run, result);
  add_prediction(run, conditions, result);
  if (result.status == Status::kOutOfMemory && result.demand) {
    result.message = fmt::format(
        "{}; the weights take {} and the cache {}", result.message.value_or(""),
        format_bytes(result.demand->weight_bytes), format_bytes(result.demand->cache_bytes));
  }
  if (run.failure) return result;
  result.accuracy = run.accuracy.judgement.accuracy;
  if (result.accuracy) {
    result.metrics.set(kLogitError, result.accuracy->median_error);
    result.metrics.set(kReferenceError, result.accuracy->reference_median_error);
  }
  result.tensor_accuracy = run.accuracy.judgement.tensor_accuracy;
  if (run.quality) add_quality(*run.quality, result);
  for (const std::string& kernel : run.timing.attention_kernels)
    result.kernels.push_back("attention: " + kernel);
  std::ranges::copy(run.timing.reports.kernels, std::back_inserter(result.kernels));
  result.generated_text = run.generated_text;
  result.trace = run.solo.trace;
  result.metrics.set(kLoadTime, across_single_values(run.solo.reports.load_s));
  if (!run.timing.samples.empty()) add_times(run, conditions, result);
  add_operators(run, result);
  add_device_facts(run, conditions, result);
  return result;
}

Estimate add_speedups(const BackendRun& run, const BackendRun& base, const Sampling& sampling,
                      Result& result) {
  const Estimate speedup = as_stopped(
      speedup_of(run.timing.samples, base.timing.samples, run.plan.confidence), run, sampling);
  result.baseline_samples = base.timing.samples;
  if (const auto cause = base.timing.disturbances.cause(); cause && !result.disturbed)
    result.disturbed = fmt::format("in {}, {}", base.plan.title, *cause);
  result.metrics.set(kSpeedup, speedup);
  for (const Work work(result.series); const Phase& phase : work.phases) {
    if (const auto ratio = phase_speedup(result.series, phase, run.timing.samples,
                                         base.timing.samples, run.plan.confidence))
      result.metrics.set(phase.speedup, as_stopped(*ratio, run, sampling));
  }
  if (sampling.method == SamplingMethod::kWholeLaunches) {
    result.warnings.emplace_back(
        "it did not fit on the device beside its baseline, so whole launches were alternated, "
        "which is noisier");
  }
  return speedup;
}

Result result_of(const BackendRun& run, std::span<const BackendRun> runs,
                 const Conditions& conditions) {
  Result result = own_result(run, conditions);
  // A speedup is claimed only between two backends that are both right.
  if (result.status != Status::kPass || !run.plan.baseline) return result;
  const BackendRun& base = runs[*run.plan.baseline];
  if (base.status() == Status::kPass) {
    add_speedups(run, base, conditions.sampling, result);
    return result;
  }

  const std::string cause =
      fmt::format("the baseline, {}, ended in {}: {}", base.plan.spec.series.backend,
                  name_of(base.status()), base.message().value_or(""));
  if (base.plan.has_row || base.status() == Status::kSkipped) {
    result.warnings.push_back("no speedup, because " + cause);
  } else {
    // No other row would show this failure.
    result.status = Status::kBaselineFailToRun;
    result.message = cause;
    result.log = base.log();
  }
  return result;
}

}  // namespace torchgauge
