#pragma once

#include <span>

#include "harness/history/differences.hpp"
#include "harness/history/matching.hpp"

namespace torchgauge {

/// What differs around the cases: commits, versions, the machine, and each model's revision.
std::vector<EnvironmentChange> compare_environments(const RunInfo& base, const RunInfo& head,
                                                    std::span<const Match> matches);

}  // namespace torchgauge
