#pragma once

#include "harness/measure/plan.hpp"

// What a worker's replies must meet. Each check throws the cause.

namespace torchgauge {

/// A worker's clock is its own, so its times are compared with how long the runner waited.
void check_times(const protocol::TakeSample::Reply& reply, const protocol::Load& load,
                 Seconds waited_per_run);
/// A user's worker need not time its steps.
void check_steps(const protocol::TakeSample::Reply& reply, int runs, const Series& series);

/// That so many runs took the path and used the settings that they were meant to.
void check_counters(const protocol::RunCounters& counters, int runs, const LaunchPlan& plan);

/// A worker that says nothing is taken to have PyTorch's defaults.
void check_numerics(std::optional<Numerics> reported, Numerics wanted);

}  // namespace torchgauge
