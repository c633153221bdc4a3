#include "harness/measure/outcome.hpp"

#include "harness/measure/timing.hpp"
#include "harness/planning/work_estimate.hpp"
#include "harness/stats/stopping.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxBreakReasons = 5;

void set_compile_cost(const CompileCost& cost, const Conditions& conditions, Metrics& metrics) {
  metrics.set(kCompileTime, cost.compile_s);
  for (const auto& [stage, seconds] : cost.stage_s) {
    const std::string name = fmt::format("compile_{}_s", stage);
    if (find_metric(name) && seconds > 0) metrics.set(name, {.value = seconds});
  }
  metrics.set(kCompilePeakHost, cost.peak_host_bytes);
  metrics.set(kCompilePeakDevice, cost.peak_device_bytes);
  if (!conditions.demand) return;
  const double weights = conditions.demand->weight_bytes;
  if (cost.peak_host_bytes) metrics.set(kCompileHostRatio, *cost.peak_host_bytes / weights);
  if (cost.peak_device_bytes > 0)
    metrics.set(kCompileDeviceRatio, cost.peak_device_bytes.value_or(0) / weights);
}

void add_compile_facts(const Side& side, const Conditions& conditions, Result& result) {
  if (side.compiled) {
    result.compile_cache = side.compiled->cache;
    if (side.compiled->cost) set_compile_cost(*side.compiled->cost, conditions, result.metrics);
  }
  if (!side.tracing) return;
  const protocol::Tracing& tracing = *side.tracing;
  // In a cold cache, a hit is one graph that equals another of the same model.
  const CompileCache when_warm = tracing.cache_hit ? CompileCache::kHit : CompileCache::kMiss;
  result.compile_cache = side.cold ? CompileCache::kCold : when_warm;
  if (result.compile_cache != CompileCache::kHit) {
    set_compile_cost({.compile_s = tracing.compile_s,
                      .stage_s = tracing.stage_s,
                      .peak_host_bytes = side.tracing_peak_host_bytes,
                      .peak_device_bytes = tracing.peak_device_bytes},
                     conditions, result.metrics);
  }
  result.metrics.set(kGraphs, static_cast<double>(tracing.graphs));
  result.metrics.set(kGraphBreaks, static_cast<double>(tracing.graph_breaks));
  result.metrics.set(kRecompiles, static_cast<double>(tracing.recompiles));
  for (std::size_t i = 0; i < std::min(tracing.break_reasons.size(), kMaxBreakReasons); ++i)
    result.warnings.push_back("graph break: " + tracing.break_reasons[i]);
}

void add_device_facts(const Side& side, const Conditions& conditions, Result& result) {
  result.metrics.set(kPeakHost, side.memory.peak_host_bytes);
  // A replay goes past the allocator, which then sees only a prefill that is not replayed.
  const bool all_replayed =
      side.load.cudagraphs && (side.load.mode == Mode::kForward || side.load.compiler);
  // An engine's memory is TensorRT's own.
  const bool has_engine = side.spec.kind().name == kTensorrt;
  if (!all_replayed && !has_engine) result.metrics.set(kPeakDevice, side.memory.peak_device_bytes);
  if (!has_engine) result.metrics.set(kPeakReserved, side.memory.peak_reserved_bytes);
  result.metrics.set(kPeakCard, side.memory.peak_card_bytes);
  result.metrics.set(kEnergy, side.joules_per_token);
  add_ledger(side.plan, side.footprints, result);
  result.numerics = side.numerics;
  result.telemetry = conditions.telemetry;
  result.limits = conditions.limits;
  std::ranges::copy(conditions.warnings, std::back_inserter(result.warnings));
  if (!conditions.demand || !conditions.limits) return;
  set_limit_shares(*conditions.demand, *conditions.limits, result.metrics);
  for (const Metric& metric : {kMatrixShare, kBandwidthShare}) {
    if (const auto share = result.metrics.get(metric); share && share->value > 100) {
      result.warnings.push_back(
          fmt::format("{} is {:.0f}, so the model fits in the device's cache, or the limit was "
                      "measured on a busy machine; --cold measures it again",
                      metric.name, share->value));
    }
  }
}

std::optional<Prediction> prediction_for(const Side& side, const Conditions& conditions) {
  if (!side.plan || side.spec.skip_reason) return std::nullopt;
  Prediction prediction;
  if (conditions.demand && conditions.limits)
    prediction = roofline(*conditions.demand, *conditions.limits, side.spec.series);
  prediction.memory_bytes = side.plan->peak_bytes();
  return prediction;
}

Estimate as_stopped(const Estimate& estimate, const Side& side, const Sampling& sampling) {
  return sampling.stopped_by == StoppedBy::kPrecision
             ? after_stopping(estimate, sampling.launches, side.spec.budget.precision_percent / 100)
             : estimate;
}

void warn_of_drift(const Side& side, Result& result) {
  const std::optional<double> drift = latency_drift(side.samples);
  if (drift > 1) {
    result.warnings.push_back(fmt::format(
        "warm-up is unfinished: the first samples of a launch are {:.1f}% slower than the last; "
        "--warm-up SECONDS makes it longer",
        100 * (drift.value_or(1) - 1)));
  }
}

}  // namespace

Result own_result(const Side& side, const Conditions& conditions) {
  Result result{.series = side.spec.series,
                .status = side.status(),
                .message = side.message(),
                .warnings = side.warnings,
                .seed = side.spec.seed,
                .log = side.log(),
                .demand = conditions.demand};
  add_compile_facts(side, conditions, result);
  result.predicted = prediction_for(side, conditions);
  if (result.status == Status::kOutOfMemory && result.demand) {
    result.message = fmt::format(
        "{}; the weights take {} and the cache {}", result.message.value_or(""),
        format_bytes(result.demand->weight_bytes), format_bytes(result.demand->cache_bytes));
  }
  if (side.failure) return result;
  result.accuracy = side.judgement.accuracy;
  if (result.accuracy) {
    result.metrics.set(kLogitError, result.accuracy->median_error);
    result.metrics.set(kReferenceError, result.accuracy->reference_median_error);
  }
  result.disturbed = side.disturbances.cause();
  result.sampling = conditions.sampling;
  result.sampling->retaken = side.disturbances.retaken();
  result.samples = side.samples;
  result.generated_text = side.text;
  result.trace = side.trace;
  set_timing_metrics(result.series, side.samples,
                     as_stopped(latency_of(side.samples), side, conditions.sampling),
                     result.metrics);
  warn_of_drift(side, result);
  result.metrics.set(kLoadTime, median(side.load_s));
  add_device_facts(side, conditions, result);
  if (side.voided_samples > 0) {
    result.warnings.push_back(fmt::format(
        "{} of its samples held a recompile, and were taken again", side.voided_samples));
  }
  return result;
}

Estimate add_speedup(const Side& side, const Side& base, const Sampling& sampling, Result& result) {
  const Estimate speedup =
      as_stopped(speedup_of(side.samples, base.samples, side.confidence), side, sampling);
  result.baseline_samples = base.samples;
  if (const auto cause = base.disturbances.cause(); cause && !result.disturbed)
    result.disturbed = fmt::format("in {}, {}", base.title(), *cause);
  result.metrics.set(kSpeedup, speedup);
  if (sampling.method == SamplingMethod::kWholeLaunches) {
    result.warnings.emplace_back(
        "it did not fit on the device beside its baseline, so whole launches were alternated, "
        "which is noisier");
  }
  return speedup;
}

Result result_of(const Side& side, const Conditions& conditions) {
  Result result = own_result(side, conditions);
  // A speedup is claimed only between two backends that are both right.
  if (result.status != Status::kPass || side.baseline == nullptr) return result;
  const Side& base = *side.baseline;
  if (base.status() == Status::kPass) {
    add_speedup(side, base, conditions.sampling, result);
    return result;
  }

  const std::string cause =
      fmt::format("the baseline, {}, ended in {}: {}", base.spec.series.backend,
                  name_of(base.status()), base.message().value_or(""));
  if (base.has_row || base.status() == Status::kSkipped) {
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
