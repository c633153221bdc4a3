#pragma once

#include <string>
#include <vector>

#include "harness/results/run.hpp"

// The lines around a table of results.

namespace torchgauge {

/// The run, its machine and its versions.
std::string describe_run(const RunInfo& info);

/// A line for each cause, warning and missing case.
std::vector<std::string> run_notes(const Run& run);

/// How many of its cases a gate had a status to go by.
std::string describe_judged(const Run& run);

std::string describe_tally(const Tally& counts);

}  // namespace torchgauge
