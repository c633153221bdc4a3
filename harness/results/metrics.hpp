#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "harness/stats/interval.hpp"

namespace torchgauge {

enum class Better : std::uint8_t { kLower, kHigher };
constexpr std::array<std::string_view, 2> names_of(Better) { return {"lower", "higher"}; }

struct Metric {
  std::string_view name;
  std::string_view label;
  std::string_view unit;
  Better better;
  double floor = 0;     ///< The least change that is reported, as a share. With 0, none is.
  bool detail = false;  ///< Left out of tables.
  /// A metric that says the same, and is watched in this one's place where a series has it.
  std::string_view follows;

  [[nodiscard]] bool is_watched() const { return floor > 0; }
  [[nodiscard]] bool is_speedup() const { return name.ends_with("speedup"); }
  [[nodiscard]] bool is_a_time() const { return unit == "ms" || unit == "s"; }
  /// Whether a ratio of new over old is for the worse.
  [[nodiscard]] bool worsens(double ratio) const {
    return (ratio > 1) == (better == Better::kLower);
  }
};

inline constexpr Metric kSpeedup{"speedup", "Speedup", "x", Better::kHigher, 0.01};
inline constexpr Metric kLatency{"latency_ms", "Latency", "ms", Better::kLower, 0.01};
inline constexpr Metric kTtft{"ttft_ms", "TTFT", "ms", Better::kLower, 0.01};
inline constexpr Metric kTpot{"tpot_ms", "TPOT", "ms", Better::kLower, 0.01};
// TPOT is watched in their place: the first says the same, and the second is mostly noise.
inline constexpr Metric kItlMedian{"itl_p50_ms", "ITL p50", "ms", Better::kLower};
inline constexpr Metric kItlTail{"itl_p99_ms", "ITL p99", "ms", Better::kLower};
inline constexpr Metric kForwardTime{"forward_ms", "Forward", "ms", Better::kLower, 0.01};
inline constexpr Metric kBackwardTime{"backward_ms", "Backward", "ms", Better::kLower, 0.01};
inline constexpr Metric kOptimizerTime{"optimizer_ms", "Optimizer", "ms", Better::kLower, 0.01};
// The gates judge the phases' times, beside which these would only add false alarms.
inline constexpr Metric kTtftSpeedup{"ttft_speedup", "TTFT speedup", "x", Better::kHigher};
inline constexpr Metric kTpotSpeedup{"tpot_speedup", "TPOT speedup", "x", Better::kHigher};
inline constexpr Metric kForwardSpeedup{"forward_speedup", "Forward speedup", "x", Better::kHigher};
inline constexpr Metric kBackwardSpeedup{"backward_speedup", "Backward speedup", "x",
                                         Better::kHigher};
inline constexpr Metric kOptimizerSpeedup{"optimizer_speedup", "Optimizer speedup", "x",
                                          Better::kHigher};
inline constexpr Metric kTokenRate{"tokens_per_s", "Rate", "tok/s",      Better::kHigher,
                                   0.01,           false,  kLatency.name};
inline constexpr Metric kPromptRate{
    "prompt_tokens_per_s", "Prompt", "tok/s", Better::kHigher, 0.01, false, kLatency.name};
inline constexpr Metric kWall{"wall_ms", "Wall time", "ms", Better::kLower, 0, true};
inline constexpr Metric kMatrixShare{"matrix_rate_percent", "Matrix", "%", Better::kHigher};
inline constexpr Metric kBandwidthShare{"bandwidth_percent", "Bandwidth", "%", Better::kHigher};
inline constexpr Metric kEnergy{"joules_per_token", "Energy", "J/tok", Better::kLower, 0.03};
inline constexpr Metric kLoadTime{"load_s", "Load", "s", Better::kLower};
inline constexpr Metric kCompileTime{"compile_s", "Compile", "s", Better::kLower, 0.05};
inline constexpr Metric kWarmCompileTime{"warm_compile_s", "Warm compile", "s", Better::kLower,
                                         0.05};
inline constexpr Metric kPeakHost{"peak_host_bytes", "Host peak", "bytes", Better::kLower, 0.02};
inline constexpr Metric kPeakDevice{"peak_device_bytes", "Device peak", "bytes", Better::kLower,
                                    0.02};
inline constexpr Metric kPeakReserved{
    "peak_reserved_bytes", "Reserved peak", "bytes", Better::kLower, 0.02, true};
inline constexpr Metric kPeakCard{
    "peak_card_bytes", "Whole card's peak", "bytes", Better::kLower, 0, true};
inline constexpr Metric kCompilePeakDevice{
    "compile_peak_device_bytes", "Device peak in compiling", "bytes", Better::kLower, 0.02, true};
inline constexpr Metric kCompilePeakHost{
    "compile_peak_host_bytes", "Host peak in compiling", "bytes", Better::kLower, 0.05, true};
inline constexpr Metric kCompileHostRatio{"compile_peak_host_ratio",
                                          "Host peak in compiling, over the weights",
                                          "x",
                                          Better::kLower,
                                          0.05,
                                          true,
                                          kCompilePeakHost.name};
inline constexpr Metric kCompileDeviceRatio{"compile_peak_device_ratio",
                                            "Device peak in compiling, over the weights",
                                            "x",
                                            Better::kLower,
                                            0.02,
                                            true,
                                            kCompilePeakDevice.name};
inline constexpr Metric kExportTime{"compile_export_s", "Exporting", "s",
                                    Better::kLower,     0.05,        true};
inline constexpr Metric kLowerTime{"compile_lower_s", "Lowering", "s", Better::kLower, 0.05, true};
inline constexpr Metric kBuildTime{"compile_build_s", "Building", "s", Better::kLower, 0.05, true};
inline constexpr Metric kPlannedPeak{
    "planned_peak_bytes", "Planned peak", "bytes", Better::kLower, 0, true};
// It is near 0, where a share says nothing. The peak that holds it is watched.
inline constexpr Metric kUnexplained{"unexplained_bytes", "Unexplained", "bytes", Better::kLower};
inline constexpr Metric kGraphs{"graphs", "Graphs", "count", Better::kLower};
inline constexpr Metric kGraphBreaks{"graph_breaks", "Breaks", "count", Better::kLower};
inline constexpr Metric kRecompiles{"recompiles", "Recompiles", "count", Better::kLower};
// These six are named as in PyTorch's harness.
inline constexpr Metric kUniqueBreaks{
    "unique_graph_breaks", "Reasons for breaks", "count", Better::kLower, 0, true};
inline constexpr Metric kCallsCaptured{
    "calls_captured", "Calls captured", "count", Better::kHigher, 0, true};
inline constexpr Metric kFallbacks{
    "fallbacks_to_eager", "Fallbacks to eager", "count", Better::kLower, 0, true};
inline constexpr Metric kCudagraphSkips{
    "cudagraph_skips", "CUDA graph skips", "count", Better::kLower, 0, true};
inline constexpr Metric kAutogradCaptures{
    "autograd_captures", "Autograd captures", "count", Better::kLower, 0, true};
inline constexpr Metric kAutogradCompiles{
    "autograd_compiles", "Autograd compiles", "count", Better::kLower, 0, true};
inline constexpr Metric kLogitError{"logit_error",  "Logit error", "RMSE",
                                    Better::kLower, 0.5,           true};
inline constexpr Metric kReferenceError{
    "reference_logit_error", "Reference's logit error", "RMSE", Better::kLower, 0.5, true};
inline constexpr Metric kKlDivergence{"kl_divergence", "KL", "nats", Better::kLower, 0.1};
inline constexpr Metric kTopAgreement{"top1_agreement", "Top-1", "share", Better::kHigher, 0.01};

// These two are only in what is imported from PyTorch's harness.
inline constexpr Metric kCompression{"compression_ratio", "Memory saving", "x", Better::kHigher,
                                     0.02};
inline constexpr Metric kInstructions{"compile_time_instruction_count", "Compile", "instructions",
                                      Better::kLower, 0.01};

/// Every metric, in the order that tables show them.
inline constexpr std::array kMetrics{kSpeedup,
                                     kLatency,
                                     kTtft,
                                     kTpot,
                                     kForwardTime,
                                     kBackwardTime,
                                     kOptimizerTime,
                                     kTokenRate,
                                     kPromptRate,
                                     kKlDivergence,
                                     kTopAgreement,
                                     kItlMedian,
                                     kItlTail,
                                     kTtftSpeedup,
                                     kTpotSpeedup,
                                     kForwardSpeedup,
                                     kBackwardSpeedup,
                                     kOptimizerSpeedup,
                                     kWall,
                                     kMatrixShare,
                                     kBandwidthShare,
                                     kEnergy,
                                     kLoadTime,
                                     kCompileTime,
                                     kWarmCompileTime,
                                     kPeakHost,
                                     kPeakDevice,
                                     kPeakReserved,
                                     kPeakCard,
                                     kPlannedPeak,
                                     kUnexplained,
                                     kExportTime,
                                     kLowerTime,
                                     kBuildTime,
                                     kCompilePeakHost,
                                     kCompileHostRatio,
                                     kCompilePeakDevice,
                                     kCompileDeviceRatio,
                                     kGraphs,
                                     kGraphBreaks,
                                     kRecompiles,
                                     kUniqueBreaks,
                                     kCallsCaptured,
                                     kFallbacks,
                                     kCudagraphSkips,
                                     kAutogradCaptures,
                                     kAutogradCompiles,
                                     kLogitError,
                                     kReferenceError,
                                     kCompression,
                                     kInstructions};

/// Its place in kMetrics.
constexpr std::optional<std::size_t> find_metric(std::string_view name) {
  for (std::size_t i = 0; i < kMetrics.size(); ++i) {
    if (kMetrics[i].name == name) return i;
  }
  return std::nullopt;
}

/// The metrics of one result. What was not measured is absent.
class Metrics {
 public:
  using ByName = std::map<std::string, Estimate, std::less<>>;

  void set(std::string_view name, const Estimate& estimate) {
    by_name_[std::string(name)] = estimate;
  }
  void set(const Metric& metric, const Estimate& estimate) { set(metric.name, estimate); }
  void set(const Metric& metric, std::optional<double> value) {
    if (value) set(metric, Estimate{.value = *value});
  }

  [[nodiscard]] std::optional<Estimate> get(const Metric& metric) const {
    const auto found = by_name_.find(metric.name);
    return found == by_name_.end() ? std::nullopt : std::optional(found->second);
  }
  [[nodiscard]] const ByName& all() const { return by_name_; }

  bool operator==(const Metrics&) const = default;

 private:
  ByName by_name_;
};

}  // namespace torchgauge
