#pragma once

#include <span>

#include "harness/measure/side.hpp"
#include "harness/process/workers.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge {

/// Samples the sides of one workload in alternation, over several launches, until the intervals are
/// tight enough or the time is up. It also has each side capture its logits. docs/measuring.md
/// gives the reasons.
Sampling sample_sides(std::span<Side> sides, Workers& workers, CardWatch& card, Progress& progress);

}  // namespace torchgauge
