#pragma once

#include "harness/worker/backend.hpp"

namespace torchgauge::worker {

/// Answers the runner's requests until standard input ends.
void serve(const BackendFactory& make_backend);

}  // namespace torchgauge::worker
