#include "models/layers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rms_norm.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace torchgauge::models {
namespace {

thread_local int kept_bits = 0;

/// Veltkamp's splitting, which unlike a cast cannot overflow a narrow dtype's range.
at::Tensor with_kept_bits(const at::Tensor& x) {
  if (kept_bits == 0) return x;
  const at::Tensor scaled =
      x * (std::ldexp(1, std::numeric_limits<double>::digits - kept_bits) + 1);
  return scaled - (scaled - x);
}

}  // namespace

RoundingGuard::RoundingGuard(int bits) { kept_bits = bits; }
RoundingGuard::~RoundingGuard() { kept_bits = 0; }

Linear Linear::load(const Weights& weights, std::int64_t inputs, std::int64_t outputs,
                    bool with_bias) {
  return {.weight = weights.matrix(outputs, inputs),
          .bias = with_bias ? weights.bias(outputs) : at::Tensor(),
          .label = weights.label()};
}

Linear Linear::outputs(std::int64_t first, std::int64_t count) const {
  return {.weight = weight.slice(0, first, first + count),
          .bias = bias.defined() ? bias.slice(0, first, first + count) : bias,
          .label = label};
}

at::Tensor Linear::operator()(const at::Tensor& x) const {
  RECORD_USER_SCOPE(label.c_str());
  if (x.scalar_type() == weight.scalar_type()) return at::linear(x, weight, bias);
  const std::int64_t rows = std::max<std::int64_t>(1, kPieceElements / weight.size(1));
  const at::Tensor input = with_kept_bits(x);
  std::vector<at::Tensor> pieces;
  for (std::int64_t first = 0; first < weight.size(0); first += rows) {
    const Linear piece = outputs(first, rows);
    pieces.push_back(at::linear(input, piece.weight.to(x.dtype()),
                                bias.defined() ? piece.bias.to(x.dtype()) : bias));
  }
  return with_kept_bits(at::cat(pieces, -1));
}

at::Tensor soft_capped(const at::Tensor& x, std::optional<double> cap) {
  return cap ? (x / *cap).tanh_().mul_(*cap) : x;
}

Head Head::load(const Weights& own, const Weights& embedding, const at::Tensor& embedding_matrix,
                at::IntArrayRef shape, bool tied) {
  if (tied) own.tie_to(embedding);
  return {.projection = {.weight = tied ? embedding_matrix : own.matrix(shape[0], shape[1]),
                         .label = own.label()}};
}

RmsNorm RmsNorm::load(const Weights& weights, std::int64_t size, double eps, Gain gain) {
  return {.weight = weights.gain(size, gain == Gain::kStoredLessOne ? 0 : 1),
          .eps = eps,
          .gain = gain,
          .label = weights.label()};
}

at::Tensor RmsNorm::operator()(const at::Tensor& x) const {
  RECORD_USER_SCOPE(label.c_str());
  const auto normalised = [&](const at::Tensor& values) {
    return at::rms_norm(values, {x.size(-1)}, std::nullopt, eps);
  };
  if (gain == Gain::kAfterRounding) return normalised(x).mul_(weight);
  const at::Tensor wide = normalised(x.to(at::promote_types(x.scalar_type(), at::kFloat)));
  return (gain == Gain::kStoredLessOne ? wide.addcmul(wide, weight) : wide.mul_(weight))
      .to(x.dtype());
}

LayerNorm LayerNorm::load(const Weights& weights, std::int64_t size, double eps) {
  return {.weight = weights.gain(size),
          .bias = weights.bias(size),
          .eps = eps,
          .label = weights.label()};
}

at::Tensor LayerNorm::operator()(const at::Tensor& x) const {
  RECORD_USER_SCOPE(label.c_str());
  return at::layer_norm(x, {x.size(-1)}, weight.to(x.dtype()), bias.to(x.dtype()), eps);
}

}  // namespace torchgauge::models
