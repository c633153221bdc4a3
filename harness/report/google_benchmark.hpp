#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

/// Google Benchmark's JSON, with a repetition for each launch.
std::string format_google_benchmark(const Run& run);

}  // namespace torchgauge
