#pragma once

#include "harness/measure/side.hpp"

namespace torchgauge {

/// What all the sides of a workload share.
struct Conditions {
  Sampling sampling;
  std::optional<Telemetry> telemetry;
  std::optional<Limits> limits;
  std::optional<WorkEstimate> demand;
  std::vector<std::string> warnings;
};

/// What the side itself came to.
Result own_result(const Side& side, const Conditions& conditions);

/// Adds to the side's result its speedup over `base`, and returns that.
Estimate add_speedup(const Side& side, const Side& base, const Sampling& sampling, Result& result);

/// The row of one of a workload's sides, from what became of it and of its baseline.
Result result_of(const Side& side, const Conditions& conditions);

}  // namespace torchgauge
