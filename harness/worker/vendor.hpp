#pragma once

#include <c10/core/Device.h>

#include <functional>

#include "harness/protocol/messages.hpp"

// All that libtorch's device-generic API lacks, for CUDA and HIP alike.

namespace torchgauge::worker {

/// Those that are visible, in torch's order.
std::vector<protocol::Gpu> find_gpus();

/// Whether the build found the vendor's headers, which `record_graph` needs.
bool records_graphs();

/// Runs `work` once to warm it up, records its kernels, and returns what launches them again on the
/// same memory.
std::function<void()> record_graph(c10::Device device, const std::function<void()>& work);

}  // namespace torchgauge::worker
