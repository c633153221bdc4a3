#pragma once

#include <span>

#include "harness/measure/backend_sampler.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge {

/// Samples the backends of one workload in alternation, over several launches, until the intervals
/// are tight enough or the time is up. It also has each capture its outputs. docs/measuring.md
/// gives the reasons.
Sampling sample_backends(std::span<BackendSampler> backends, Workers& workers, CardWatch& card,
                         Progress& progress);

}  // namespace torchgauge
