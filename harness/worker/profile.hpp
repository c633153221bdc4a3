#pragma once

#include "harness/worker/workload.hpp"

namespace torchgauge::worker {

/// Runs the workload once under PyTorch's profiler.
void profile(Workload& workload, const protocol::Profile& request);

}  // namespace torchgauge::worker
