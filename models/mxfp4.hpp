#pragma once

#include <ATen/core/Tensor.h>

namespace torchgauge::models {

/// Values in a block, which share one scale.
inline constexpr std::int64_t kMxfp4Block = 32;

/// blocks [experts, outputs, groups, 16] and scales [experts, outputs, groups], both of bytes, to
/// [experts, groups × 32, outputs] in bfloat16, which holds every such value exactly.
at::Tensor dequantise_mxfp4(const at::Tensor& blocks, const at::Tensor& scales);

}  // namespace torchgauge::models
