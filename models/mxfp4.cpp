#include "models/mxfp4.hpp"

#include <ATen/ops/embedding.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/tensor.h>

#include <array>

namespace torchgauge::models {
namespace {

constexpr int kScaleBias = 127;

/// [256, 2]: the two values in each byte, the low half first.
at::Tensor values_by_byte() {
  // A sign bit, two bits of exponent and one of mantissa.
  constexpr std::array<float, 8> kMagnitudes{0, 0.5, 1, 1.5, 2, 3, 4, 6};
  std::vector<float> values;
  for (unsigned byte = 0; byte < 256; ++byte) {
    for (const unsigned half : {byte % 16, byte / 16})
      values.push_back(half < 8 ? kMagnitudes.at(half) : -kMagnitudes.at(half - 8));
  }
  return at::tensor(values).view({-1, 2});
}

}  // namespace

at::Tensor dequantise_mxfp4(const at::Tensor& blocks, const at::Tensor& scales) {
  const at::Tensor table = values_by_byte();
  const at::Tensor weights =
      at::empty({scales.size(0), scales.size(2) * kMxfp4Block, scales.size(1)}, at::kBFloat16);
  for (std::int64_t expert = 0; expert < weights.size(0); ++expert) {
    const at::Tensor factors = scales[expert].to(at::kFloat).sub_(kScaleBias).exp2_();
    const at::Tensor values = at::embedding(table, blocks[expert].to(at::kInt)).flatten(2);
    weights[expert].copy_(values.mul_(factors.unsqueeze(2)).flatten(1).t());
  }
  return weights;
}

}  // namespace torchgauge::models
