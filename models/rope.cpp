#include "models/rope.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>

#include <numbers>

namespace torchgauge::models {
namespace {

/// Slows the frequencies whose wavelength exceeds the trained context, keeps the fast ones, and
/// blends those between.
at::Tensor llama3_scaled(const at::Tensor& inv_freq, Config& rope) {
  const double factor = rope.positive("factor");
  const double low = rope.positive("low_freq_factor");
  const double high = rope.positive("high_freq_factor");
  if (high <= low) rope.fail("high_freq_factor", "must be above \"low_freq_factor\"");
  const auto context = static_cast<double>(rope.count("original_max_position_embeddings"));
  const at::Tensor turns = inv_freq * (context / (2 * std::numbers::pi));
  const at::Tensor kept = ((turns - low) / (high - low)).clamp(0, 1);
  return ((1 - kept) * inv_freq / factor) + (kept * inv_freq);
}

}  // namespace

Rope::Rope(Config& config, std::int64_t head_dim, at::Device device) {
  const bool old_spelling = !config.raw("rope_scaling").is_null();
  if (old_spelling && !config.raw("rope_parameters").is_null()) {
    config.fail("rope_scaling",
                "and \"rope_parameters\" are two spellings of one setting; keep one");
  }
  Config rope = config.nested(old_spelling ? "rope_scaling" : "rope_parameters");
  const double theta = rope.positive("rope_theta", config.positive("rope_theta", 10'000));
  if (theta != config.positive("rope_theta", theta)) {
    rope.fail("rope_theta", "differs from the \"rope_theta\" at the top level; keep one");
  }
  config.require("partial_rotary_factor", 1);
  rope.require("partial_rotary_factor", 1);
  if (head_dim % 2 != 0)
    config.fail("head_dim", fmt::format("comes to {}, and must be even", head_dim));

  // In float32 whatever the model's dtype, as transformers has it: the rounding is part of the
  // model.
  at::Tensor inv_freq =
      at::pow(theta, at::arange(0, head_dim, 2, at::kFloat) / head_dim).reciprocal();
  const std::string type = rope.text("rope_type", rope.text("type", "default"));
  if (type == "llama3") {
    inv_freq = llama3_scaled(inv_freq, rope);
  } else if (type == "linear") {
    inv_freq /= rope.positive("factor");
  } else if (type != "default") {
    rope.fail(rope.raw("rope_type").is_null() ? "type" : "rope_type",
              "is not implemented; default, linear and llama3 are");
  }
  rope.refuse_unread();
  inv_freq_ = inv_freq.to(device);
}

Rotation Rope::rotation(std::int64_t start, std::int64_t tokens, at::ScalarType type) const {
  const at::Tensor positions = at::arange(
      start, start + tokens, inv_freq_.options().dtype(at::promote_types(type, at::kFloat)));
  const at::Tensor angles = positions.unsqueeze(1) * inv_freq_;
  const at::Tensor cos = angles.cos().to(type);
  const at::Tensor sin = angles.sin().to(type);
  return {.cos = at::cat({cos, cos}, -1), .signed_sin = at::cat({-sin, sin}, -1)};
}

at::Tensor Rotation::apply(const at::Tensor& x) const {
  const std::vector<at::Tensor> halves = x.chunk(2, -1);
  return (x * cos).add_(at::cat({halves[1], halves[0]}, -1).mul_(signed_sin));
}

}  // namespace torchgauge::models
