#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// Runs the task under PyTorch's profiler.
void profile(LoadedTask& task, const protocol::Profile& request);

}  // namespace torchgauge::worker
