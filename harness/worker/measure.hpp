#pragma once

#include "harness/worker/task.hpp"

namespace torchgauge::worker {

/// Moves this thread, and leaves it free: threads that it starts would inherit a binding.
void move_to(int core);

/// Times the task through Google Benchmark, which is given the device's own clock.
protocol::TakeSample::Reply take_sample(LoadedTask& task, const protocol::TakeSample& request);

protocol::RunCounters capture(LoadedTask& task, const protocol::Capture& request);

protocol::MeasureMemory::Reply measure_memory(LoadedTask& task,
                                              const protocol::MeasureMemory& request);

}  // namespace torchgauge::worker
