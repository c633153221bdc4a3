#pragma once

#include "harness/runner/side.hpp"

namespace torchgauge {

/// The row of one of a workload's sides, from what became of it and of its baseline.
Result result_of(const Side& side, const Sampling& sampling);

}  // namespace torchgauge
