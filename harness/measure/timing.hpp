#pragma once

#include <span>

#include "harness/tasks/tasks.hpp"

// From samples to metrics.

namespace torchgauge {

Estimate latency_of(std::span<const Sample> samples);

/// The baseline's time over the backend's, from the samples that share a launch and a round.
Estimate speedup_of(std::span<const Sample> samples, std::span<const Sample> baseline,
                    double confidence = kConfidence);

// What those two summarise, as a list for each launch.
std::vector<std::vector<double>> latencies_by_launch(std::span<const Sample> samples);
std::vector<std::vector<double>> ratios_by_launch(std::span<const Sample> samples,
                                                  std::span<const Sample> baseline);

// Early samples over late ones within a launch, where they clearly differ.
std::optional<double> latency_drift(std::span<const Sample> samples);
std::optional<double> speedup_drift(std::span<const Sample> samples,
                                    std::span<const Sample> baseline);

/// Sets `latency`, which is that of the samples, and the phases and the rate of the series' task.
void set_timing_metrics(const Series& series, std::span<const Sample> samples,
                        const Estimate& latency, Metrics& metrics);

/// As `speedup_of`, for one phase. Nothing if the series spends no time in it.
std::optional<Estimate> phase_speedup(const Series& series, const Phase& phase,
                                      std::span<const Sample> samples,
                                      std::span<const Sample> baseline, double confidence);

}  // namespace torchgauge
