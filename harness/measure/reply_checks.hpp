#pragma once

#include "harness/measure/side.hpp"

// What a worker's word is held to. Each throws the cause.

namespace torchgauge {

/// A worker's clock is its own, so its times are held to what the runner saw.
void check_times(const protocol::TakeSample::Reply& reply, Mode mode, Seconds waited_per_run);

/// That so many runs took the path and used the settings that they were meant to. The side keeps
/// the tokens that they chose, for the accuracy check.
void check_evidence(const protocol::RunCounters& evidence, int runs, Side& side);

/// A worker that says nothing is taken to have PyTorch's defaults.
void check_numerics(std::optional<Numerics> reported, Numerics wanted);

}  // namespace torchgauge
