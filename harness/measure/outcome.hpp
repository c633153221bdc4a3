#pragma once

#include "harness/measure/backend_run.hpp"

namespace torchgauge {

/// What all the backends of a workload share.
struct Conditions {
  std::optional<std::string> checkpoint;  ///< Unquantised.
  Sampling sampling;
  std::optional<Telemetry> telemetry;
  std::optional<Limits> limits;
  std::vector<std::string> warnings;
};

/// What the backend itself came to.
Result own_result(const BackendRun& run, const Conditions& conditions);

/// Adds to the backend's result its speedups over `base`, and returns that of the latency.
Estimate add_speedups(const BackendRun& run, const BackendRun& base, const Sampling& sampling,
                      Result& result);

/// The row of one of a workload's `runs`, from what became of it and of its baseline.
Result result_of(const BackendRun& run, std::span<const BackendRun> runs,
                 const Conditions& conditions);

}  // namespace torchgauge
