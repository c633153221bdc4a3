#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

/// A test for each case. It has a failure or an error exactly where the run fails its gate.
std::string format_junit(const Run& run);

}  // namespace torchgauge
