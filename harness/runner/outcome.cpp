#include "harness/runner/outcome.hpp"

#include <algorithm>

#include "harness/runner/timing.hpp"

namespace torchgauge {
namespace {

/// What the side itself came to.
Result own_result(const Side& side, const Sampling& sampling) {
  Result result{.series = side.spec.series};
  if (side.compiled) {
    result.compile_cache = side.compiled->cache;
    result.metrics.set(kCompileTime, side.compiled->compile_s);
  }
  if (side.failure) {
    result.status = side.failure->status;
    result.message = side.failure->what();
    if (!side.failure->log().empty()) result.log = side.failure->log();
    return result;
  }
  result.status = side.judgement.status;
  result.message = side.judgement.message;
  result.accuracy = side.judgement.accuracy;
  result.sampling = sampling;
  result.samples = side.samples;
  set_timing_metrics(result.series, side.samples, result.metrics);
  result.metrics.set(kLoadTime, median(side.load_s));
  result.metrics.set(kPeakHost, side.memory.peak_host_bytes);
  result.metrics.set(kPeakDevice, side.memory.peak_device_bytes);
  return result;
}

}  // namespace

Result result_of(const Side& side, std::span<const Side> sides, const Sampling& sampling) {
  Result result = own_result(side, sampling);
  // A speedup is claimed only between two backends that are both right.
  if (result.status != Status::kPass || side.is_baseline()) return result;
  const auto baseline = std::ranges::find_if(sides, &Side::is_baseline);
  const Result base = own_result(*baseline, sampling);
  if (base.status == Status::kPass) {
    result.baseline_samples = base.samples;
    result.metrics.set(kSpeedup, speedup_of(result.samples, base.samples));
    if (sampling.method == SamplingMethod::kWholeLaunches) {
      result.warnings.emplace_back(
          "it did not fit in memory beside its baseline, so whole launches were alternated, which "
          "is noisier");
    }
    return result;
  }

  const std::string cause = fmt::format("the baseline, {}, ended in {}: {}", base.series.backend,
                                        name_of(base.status), base.message.value_or(""));
  if (baseline->has_row || base.status == Status::kSkipped) {
    result.warnings.push_back("no speedup, because " + cause);
  } else {
    // No other row would show this failure.
    result.status = Status::kBaselineFailToRun;
    result.message = cause;
    result.log = base.log;
  }
  return result;
}

}  // namespace torchgauge
