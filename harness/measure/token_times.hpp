#pragma once

#include <map>
#include <vector>

#include "harness/results/result.hpp"

namespace torchgauge {

/// By launch, the milliseconds of every decode step, run after run.
using StepTimes = std::map<int, std::vector<double>>;

/// Sets the time between tokens, and that at each position. The first step is at `first_position`.
void add_token_times(const StepTimes& steps, std::int64_t first_position, Result& result);

}  // namespace torchgauge
