#include "models/rope.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/pow.h>

#include <algorithm>
#include <cmath>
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

/// The same idea, with the blend spread evenly over the frequencies' indices.
at::Tensor yarn_scaled(const at::Tensor& inv_freq, double theta, Config& rope) {
  const auto pairs = static_cast<double>(inv_freq.size(0));
  const auto context = static_cast<double>(rope.count("original_max_position_embeddings"));
  const auto index_turning = [&](double turns) {
    return pairs * std::log(context / (2 * std::numbers::pi * turns)) / std::log(theta);
  };
  const bool whole = rope.flag("truncate", true);
  const double fast = index_turning(rope.positive("beta_fast", 32));
  const double slow = index_turning(rope.positive("beta_slow", 1));
  const double first = std::max(whole ? std::floor(fast) : fast, 0.0);
  const double last = std::min(whole ? std::ceil(slow) : slow, (2 * pairs) - 1);
  const at::Tensor slowed =
      ((at::arange(inv_freq.size(0), at::kFloat) - first) / (last == first ? 0.001 : last - first))
          .clamp(0, 1);
  return (slowed * inv_freq / rope.positive("factor")) + ((1 - slowed) * inv_freq);
}

}  // namespace

Rope Rope::read(Config& config, std::int64_t head_dim, at::Device device, double default_theta,
                const Json& default_parameters) {
  const bool old_spelling = !config.raw("rope_scaling").is_null();
  const bool new_spelling = !config.raw("rope_parameters").is_null();
  if (old_spelling && new_spelling) config.fail("rope_scaling", kTwoSpellings);
  Config rope = old_spelling || new_spelling
                    ? config.nested(old_spelling ? "rope_scaling" : "rope_parameters")
                    : Config(default_parameters, "");
  const double theta = rope.positive("rope_theta", config.positive("rope_theta", default_theta));
  if (theta != config.positive("rope_theta", theta)) {
    rope.fail("rope_theta", "differs from the \"rope_theta\" at the top level; keep one");
  }
  return {std::move(rope), theta, head_dim, device};
}

Rope::Rope(Config parameters, double theta, std::int64_t head_dim, at::Device device) {
  theta = parameters.positive("rope_theta", theta);
  // In float32 whatever the model's dtype, as transformers has it: the rounding is part of the
  // model.
  at::Tensor inv_freq =
      at::pow(theta, at::arange(0, head_dim, 2, at::kFloat) / head_dim).reciprocal();
  const std::string type = parameters.text("rope_type", parameters.text("type", "default"));
  if (type == "llama3") {
    inv_freq = llama3_scaled(inv_freq, parameters);
  } else if (type == "yarn") {
    inv_freq = yarn_scaled(inv_freq, theta, parameters);
    amplitude_ = parameters.positive(
        "attention_factor", 1 + (0.1 * std::log(std::max(1.0, parameters.positive("factor")))));
  } else if (type == "linear") {
    inv_freq /= parameters.positive("factor");
  } else if (type != "default") {
    parameters.fail(parameters.raw("rope_type").is_null() ? "type" : "rope_type",
                    "is not implemented; default, linear, llama3 and yarn are");
  }
  inv_freq_ = inv_freq.to(device);
}

Rotation Rope::rotation(const Position& position, std::int64_t tokens, at::ScalarType type) const {
  const at::Tensor positions =
      position.indices(tokens, inv_freq_.options().dtype(at::promote_types(type, at::kFloat)));
  const at::Tensor angles = positions.unsqueeze(1) * inv_freq_;
  const at::Tensor cos = angles.cos().mul_(amplitude_).to(type);
  const at::Tensor sin = angles.sin().mul_(amplitude_).to(type);
  return {.cos = at::cat({cos, cos}, -1), .signed_sin = at::cat({-sin, sin}, -1)};
}

at::Tensor Rotation::apply(const at::Tensor& x) const {
  const std::vector<at::Tensor> halves = x.chunk(2, -1);
  return (x * cos).add_(at::cat({halves[1], halves[0]}, -1).mul_(signed_sin));
}

}  // namespace torchgauge::models
