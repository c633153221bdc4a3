#pragma once

#include <span>

#include "harness/suite/suite.hpp"

// Which of a suite's skips and tolerances apply to a case.

namespace torchgauge {

/// The first reason that applies to each backend, for the rest of the case as it is.
std::map<std::string, std::string> skipped_backends(std::span<const Conditional> skips,
                                                    const Case& spec);

/// Sets the first that applies, if any does.
void choose_tolerance(std::span<const Conditional> tolerances, Case& spec);

}  // namespace torchgauge
