#include "models/layers.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>

#include <algorithm>

namespace torchgauge::models {
namespace {

/// Bounds each float64 temporary to 128 MiB.
constexpr std::int64_t kPieceElements = 1 << 24;

/// The queries are the last positions of the keys.
at::Tensor attend(const at::Tensor& queries, const at::Tensor& keys, const at::Tensor& values) {
  const std::int64_t tokens = queries.size(2);
  const std::int64_t seen = keys.size(2);
  std::optional<at::Tensor> mask;
  if (tokens > 1 && tokens < seen)
    mask = at::ones({tokens, seen}, queries.options().dtype(at::kBool)).tril(seen - tokens);
  return at::scaled_dot_product_attention(queries, keys, values, mask, /*dropout_p=*/0,
                                          /*is_causal=*/tokens > 1 && !mask, /*scale=*/std::nullopt,
                                          /*enable_gqa=*/queries.size(1) != keys.size(1));
}

}  // namespace

Linear Linear::load(const Weights& weights, std::int64_t inputs, std::int64_t outputs,
                    bool with_bias) {
  return {.weight = weights.matrix(outputs, inputs),
          .bias = with_bias ? weights.bias(outputs) : at::Tensor()};
}

Linear Linear::outputs(std::int64_t first, std::int64_t count) const {
  return {.weight = weight.slice(0, first, first + count),
          .bias = bias.defined() ? bias.slice(0, first, first + count) : bias};
}

at::Tensor Linear::operator()(const at::Tensor& x) const {
  if (x.scalar_type() == weight.scalar_type()) return at::linear(x, weight, bias);
  const std::int64_t rows = std::max<std::int64_t>(1, kPieceElements / weight.size(1));
  std::vector<at::Tensor> pieces;
  for (std::int64_t first = 0; first < weight.size(0); first += rows) {
    const Linear piece = outputs(first, rows);
    pieces.push_back(at::linear(x, piece.weight.to(x.dtype()),
                                bias.defined() ? piece.bias.to(x.dtype()) : bias));
  }
  return at::cat(pieces, -1);
}

at::Tensor RmsNorm::operator()(const at::Tensor& x) const {
  // Rounded to the input's dtype before the gain, as transformers does.
  return at::rms_norm(x, {x.size(-1)}, std::nullopt, eps).mul_(weight);
}

at::Tensor causal_attention(const at::Tensor& queries, at::Tensor keys, at::Tensor values,
                            const LayerCache* cache, std::int64_t start) {
  const std::int64_t tokens = queries.size(2);
  if (cache != nullptr) {
    cache->keys.narrow(2, start, tokens).copy_(keys);
    cache->values.narrow(2, start, tokens).copy_(values);
    keys = cache->keys.narrow(2, 0, start + tokens);
    values = cache->values.narrow(2, 0, start + tokens);
  }
  if (queries.scalar_type() != at::kDouble) return attend(queries, keys, values);

  // GPUs have no fused float64 attention, and the whole score matrix would not fit.
  const std::int64_t step = std::max<std::int64_t>(
      1, kPieceElements / (queries.size(0) * queries.size(1) * keys.size(2)));
  std::vector<at::Tensor> pieces;
  for (std::int64_t first = 0; first < tokens; first += step) {
    const std::int64_t seen = keys.size(2) - tokens + first + step;
    pieces.push_back(attend(queries.slice(2, first, first + step), keys.slice(2, 0, seen),
                            values.slice(2, 0, seen)));
  }
  return at::cat(pieces, 2);
}

}  // namespace torchgauge::models
