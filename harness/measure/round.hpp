#pragma once

#include "harness/measure/backend_sampler.hpp"

namespace torchgauge {

/// Says what is disturbing the GPU, if anything is.
using CardLook = std::function<std::optional<std::string>()>;

/// Takes one sample of each backend, in this order. With the request's `steps_per_turn` they take
/// turns within their samples, and so meet the same drift of the machine. Samples that were taken
/// together are taken again together if one is disturbed. The request's `core` follows the work.
void take_round(std::span<BackendSampler* const> order, const Sample& place,
                protocol::TakeSample& request, const CardLook& look_at_card);

}  // namespace torchgauge
