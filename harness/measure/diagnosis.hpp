#pragma once

#include "harness/environment/python_environment.hpp"
#include "harness/measure/plan.hpp"

namespace torchgauge {

/// Finds the module and the compiler's stage that make a backend's result wrong, in its `own`
/// environment, and writes a script into `script_folder`. The `trusted` one says what is right.
Explanation diagnose(const LaunchPlan& plan, PythonEnvironment& own, PythonEnvironment& trusted,
                     const fs::path& script_folder);

}  // namespace torchgauge
