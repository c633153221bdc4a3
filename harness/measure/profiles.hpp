#pragma once

#include "harness/measure/backend_run.hpp"

// From a backend's profiles to what its result says of operators.

namespace torchgauge {

/// Adds the table to store, and with `explain` where the time goes.
void add_operators(const BackendRun& run, Result& result);

/// Replaces the explanation in B's result, which has its verdict, by the differences from A.
void explain_differences(const BackendRun& a, const Result& a_result, const BackendRun& b,
                         Result& result);

/// Adds the diff of the first generated kernel that is a cause, or the largest difference.
void add_code_diff(const BackendRun& a, const BackendRun& b, PythonEnvironment& python,
                   Explanation& explanation);

}  // namespace torchgauge
