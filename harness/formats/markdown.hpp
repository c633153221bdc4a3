#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

std::string format_markdown(const Run& run);

}  // namespace torchgauge
