#pragma once

#include <string>

#include "harness/accuracy/expectations.hpp"
#include "harness/results/run.hpp"

namespace torchgauge {

/// A line for each case with its verdict, and the file to edit where the verdict fails the gate.
std::string verdict_lines(const Run& run, Expectations& expectations, bool failures_only);

/// A line for each expected model that one of the run's backends has no case of.
std::string absent_lines(const Run& run, Expectations& expectations);

/// How to make the run the expectation, as a line to print. Empty if it already is. `source` is
/// the flag that names its store.
std::string update_advice(const Run& run, const std::string& program, const std::string& expected,
                          const std::string& source);

}  // namespace torchgauge
