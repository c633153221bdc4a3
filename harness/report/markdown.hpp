#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

/// One line that shows as it is written.
std::string escape_markdown(std::string_view text);

std::string format_markdown(const Run& run);

}  // namespace torchgauge
