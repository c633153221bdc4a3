#pragma once

#include "harness/measure/backend_sampler.hpp"

namespace torchgauge {

/// Throws unless the profile shows the attention that the case names. Gives any warning.
std::optional<std::string> check_attention(const Case& spec, const Timing& timing);

}  // namespace torchgauge
