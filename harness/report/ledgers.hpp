#pragma once

#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

/// Each result's memory ledger, for a terminal.
std::string format_ledgers(const Run& run);

}  // namespace torchgauge
