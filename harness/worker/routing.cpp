#include "harness/worker/routing.hpp"

#include <ATen/TensorOperators.h>
#include <ATen/ops/where.h>
#include <ATen/ops/zeros_like.h>

#include <limits>

namespace torchgauge::worker {
namespace {

/// Scores are near when they differ by this many roundings of a typical score.
constexpr double kNearTieRoundings = 4;

double rounding_of(at::ScalarType type) {
  if (type == at::kBFloat16) return std::numeric_limits<at::BFloat16>::epsilon();
  if (type == at::kHalf) return std::numeric_limits<at::Half>::epsilon();
  return std::numeric_limits<float>::epsilon();
}

at::Tensor typical_score(const at::Tensor& scores) {
  return scores.to(at::kDouble).square().mean(1).sqrt();
}

/// [tokens]. One expert that was chosen twice has no margin at all.
at::Tensor margin_of(const at::Tensor& scores, const at::Tensor& chosen) {
  constexpr double kNone = -std::numeric_limits<double>::infinity();
  const at::Tensor wide = scores.to(at::kDouble);
  const at::Tensor taken = at::zeros_like(wide, at::kBool).scatter_(1, chosen, true);
  const at::Tensor margin = wide.gather(1, chosen).amin(1) - wide.masked_fill(taken, kNone).amax(1);
  return (margin / typical_score(scores)).masked_fill_(taken.sum(1) < chosen.size(1), kNone);
}

}  // namespace

std::tuple<at::Tensor, at::Tensor> reroute_near_ties(const at::Tensor& scores, std::int64_t count) {
  if (count == scores.size(1)) return scores.topk(count);
  const auto [best, experts] = scores.topk(count + 1);
  const at::Tensor near =
      best.select(1, -2) - best.select(1, -1) <=
      typical_score(scores) * (kNearTieRoundings * rounding_of(scores.scalar_type()));
  experts.select(1, -2).copy_(at::where(near, experts.select(1, -1), experts.select(1, -2)));
  const at::Tensor chosen = experts.slice(1, 0, count);
  return {scores.gather(1, chosen), chosen};
}

models::TopK follow_experts(const at::Tensor& experts, const at::Tensor& margins) {
  // Each layer has its own copy of this function.
  const auto picks_taken = std::make_shared<std::int64_t>(0);
  return [=](const at::Tensor& scores, std::int64_t count) {
    const std::int64_t row = *picks_taken / experts.size(2);
    const std::int64_t first = *picks_taken % experts.size(2);
    *picks_taken += count;
    const at::Tensor chosen = experts[row].narrow(1, first, count).to(scores.device());
    margins[row].narrow(1, first, count).copy_(margin_of(scores, chosen).unsqueeze(1));
    return std::tuple(scores.gather(1, chosen), chosen);
  };
}

}  // namespace torchgauge::worker
