#pragma once

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {

/// Each is the best of several runs, since noise only ever slows one.
Limits measure_limits(const protocol::MeasureLimits& request);

}  // namespace torchgauge::worker
