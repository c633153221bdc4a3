#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/results/accuracy.hpp"
#include "harness/results/device.hpp"
#include "harness/results/explanation.hpp"
#include "harness/results/ledger.hpp"
#include "harness/results/metrics.hpp"
#include "harness/results/quantization.hpp"
#include "harness/results/series.hpp"
#include "harness/results/status.hpp"

namespace torchgauge {

/// The times of the phases that a worker marks in a run. Each is a field, named as its metric.
class PhaseTimes {
 public:
  static constexpr std::array kPhases{kTtft.name, kForwardTime.name, kBackwardTime.name,
                                      kOptimizerTime.name};

  std::optional<double>& operator[](std::string_view phase) { return ms_.at(place_of(phase)); }
  std::optional<double> operator[](std::string_view phase) const { return ms_.at(place_of(phase)); }

  void spread(const auto& visit) {
    for (std::size_t i = 0; i < kPhases.size(); ++i) visit(kPhases[i], ms_[i]);
  }
  void spread(const auto& visit) const {
    for (std::size_t i = 0; i < kPhases.size(); ++i) visit(kPhases[i], ms_[i]);
  }

 private:
  static std::size_t place_of(std::string_view phase) {
    return std::ranges::find(kPhases, phase) - kPhases.begin();
  }

  std::array<std::optional<double>, kPhases.size()> ms_;
};

/// The mean of `iterations` runs of the workload. Samples of one launch and round form a pair.
struct Sample {
  int launch = 0;
  int round = 0;
  int iterations = 1;
  double latency_ms = 0;
  PhaseTimes phases;
  std::optional<double> wall_ms;  ///< By the host's clock, where the latency is by a GPU's.
  JSON_OPTIONAL_FIELDS(launch, round, iterations, latency_ms, phases, wall_ms)
};

/// The time of the decode step at one position, or of a few steps from there.
struct TokenTime {
  std::int64_t position = 0;  ///< The tokens in the cache before it.
  double median_ms = 0;
  double p99_ms = 0;
  JSON_FIELDS(position, median_ms, p99_ms)
};
inline constexpr std::size_t kMostTokenTimes = 256;

enum class SamplingMethod : std::uint8_t { kPaired, kWholeLaunches, kAlone };
constexpr std::array<std::string_view, 3> names_of(SamplingMethod) {
  return {"paired", "whole_launches", "alone"};
}

enum class StoppedBy : std::uint8_t { kPrecision, kTime };
constexpr std::array<std::string_view, 2> names_of(StoppedBy) { return {"precision", "time"}; }

struct Sampling {
  SamplingMethod method = SamplingMethod::kPaired;
  int launches = 0;
  StoppedBy stopped_by = StoppedBy::kTime;
  int retaken = 0;                             ///< Samples that were disturbed, and taken again.
  std::optional<std::int64_t> steps_per_turn;  ///< The fewest, if backends took turns in a sample.
  JSON_OPTIONAL_FIELDS(method, launches, stopped_by, retaken, steps_per_turn)
};

enum class CompileCache : std::uint8_t { kHit, kMiss, kCold };
constexpr std::array<std::string_view, 3> names_of(CompileCache) { return {"hit", "miss", "cold"}; }

/// Whether a result's value may be set beside other runs'. `has` says which metrics it has.
bool is_comparable(const Metric& metric, std::optional<CompileCache> cache, const auto& has) {
  // On a miss of torchgauge's cache, Inductor's own may have helped.
  if (metric.name.starts_with("compile_") && cache == CompileCache::kMiss) return false;
  return metric.is_watched() && (metric.follows.empty() || !has(metric.follows));
}

/// B beside A.
enum class AbVerdict : std::uint8_t { kFaster, kSlower, kNoChange, kInconclusive };
constexpr std::array<std::string_view, 4> names_of(AbVerdict) {
  return {"faster", "slower", "no_change", "inconclusive"};
}

/// What `ab` adds to a result, which is otherwise B's.
struct AbOutcome {
  AbVerdict verdict = AbVerdict::kInconclusive;
  std::optional<double> within_percent;  ///< The largest change that the interval allows.
  double confidence = kConfidence;       ///< Of the speedup's interval.
  bool same_program = false;
  Series a_series;
  Metrics a_metrics;
  std::optional<CompileCache> a_compile_cache;
  std::optional<std::string> a_artifacts;
  std::map<std::string, std::string> a_versions;
  JSON_OPTIONAL_FIELDS(verdict, within_percent, confidence, same_program, a_series, a_metrics,
                       a_compile_cache, a_artifacts, a_versions)
};

struct Result {
  Series series;
  Status status = Status::kPass;
  std::optional<std::string> message;  ///< The cause of any status but `pass`.
  std::optional<Verdict> verdict;
  std::optional<std::string> disturbed;  ///< Why its times say nothing about the code.
  Metrics metrics;
  std::optional<Accuracy> accuracy;
  std::optional<TensorAccuracy> tensor_accuracy;
  std::optional<Sampling> sampling;
  std::vector<Sample> samples;
  std::vector<Sample> baseline_samples;
  std::vector<TokenTime> token_times;
  std::optional<Quantization> quantization;
  std::vector<std::string> kernels;  ///< Those that ran of attention and of recurrent layers.
  std::optional<CompileCache> compile_cache;
  std::vector<std::string> warnings;
  std::vector<GraphBreak> break_reasons;
  std::vector<std::string> patches;  ///< The private functions that were replaced for it.
  std::optional<std::string> revision;
  std::int64_t seed = 0;
  std::string command;  ///< Repeats this case.
  std::optional<std::string> outputs;
  std::optional<std::string> log;
  std::optional<std::string> generated_text;  ///< Of the first row, after a text prompt.
  std::optional<std::string> trace;
  std::optional<std::string> artifacts;  ///< A folder.
  std::optional<Numerics> numerics;
  std::optional<Telemetry> telemetry;
  std::optional<Limits> limits;
  std::optional<WorkEstimate> demand;
  std::optional<Ledger> ledger;
  std::optional<Prediction> predicted;
  std::optional<AbOutcome> ab;
  OperatorTable operators;
  std::optional<Explanation> explanation;
  std::optional<std::string> machine;  ///< Only where it is not the run's, as a shard's may not be.
  TORCHGAUGE_FIELDS(status, message, verdict, disturbed, accuracy, tensor_accuracy, sampling,
                    samples, baseline_samples, token_times, quantization, kernels, compile_cache,
                    warnings, break_reasons, patches, revision, seed, command, outputs, log,
                    generated_text, trace, artifacts, numerics, telemetry, limits, demand, ledger,
                    predicted, ab, operators, explanation, machine, metrics)
};

/// What every table says beside a result's status, so that nobody trusts it further than it goes.
std::vector<std::string> caveats_of(const Result& result);

}  // namespace torchgauge
