#pragma once

#include "harness/worker/workload.hpp"

namespace torchgauge::worker {

/// Times the workload through Google Benchmark, which is given the device's own clock.
protocol::TakeSample::Reply take_sample(Workload& workload, const protocol::TakeSample& request);

protocol::RunCounters capture(Workload& workload, const protocol::Capture& request);

protocol::MeasureMemory::Reply measure_memory(Workload& workload,
                                              const protocol::MeasureMemory& request);

}  // namespace torchgauge::worker
