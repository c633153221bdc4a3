#pragma once

#include "harness/protocol/anatomy.hpp"
#include "harness/results/result.hpp"

// A workload's distance from the device's limits. docs/devices.md says what is counted.

namespace torchgauge {

Demand demand_of(const protocol::Anatomy& model, const Series& series);

/// Sets the shares of the limits from the times that `metrics` has.
void set_limit_shares(const Demand& demand, const Limits& limits, Metrics& metrics);

}  // namespace torchgauge
