#pragma once

#include <c10/core/Device.h>

#include <functional>

namespace torchgauge::worker {

/// Stands in for a GPU's graph, on a CPU. As there, a replay has the same operators work on the
/// same memory with the same numbers from the host, and the host may not read a tensor while
/// recording.
std::function<void()> record_operators(c10::Device device, const std::function<void()>& work);

}  // namespace torchgauge::worker
