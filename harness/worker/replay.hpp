#pragma once

#include "harness/worker/backend.hpp"

namespace torchgauge::worker {

/// As `record_graph`.
using Recorder = std::function<std::function<void()>(at::Device, const std::function<void()>&)>;

/// Records the backend's decode step, or its forward pass, on first use, and replays it from then
/// on. Prefill and an encoder run as they are.
std::unique_ptr<Backend> with_replay(std::unique_ptr<Backend> backend, Recorder recorder);

}  // namespace torchgauge::worker
