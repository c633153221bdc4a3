#pragma once

#include <functional>

#include "models/layers.hpp"

namespace torchgauge::models {

/// Each token's experts and their shares, both [tokens, experts per token].
struct Routing {
  at::Tensor experts;
  at::Tensor shares;
};

/// Picks `count` of scores [tokens, experts], and gives their scores and their indices.
using TopK =
    std::function<std::tuple<at::Tensor, at::Tensor>(const at::Tensor& scores, std::int64_t count)>;

inline std::tuple<at::Tensor, at::Tensor> top_k(const at::Tensor& scores, std::int64_t count) {
  return scores.topk(count);
}

/// The same layer in every expert.
struct ExpertLinear {
  at::Tensor weight;  ///< [experts, inputs, outputs]
  at::Tensor bias;    ///< [experts, outputs]

  static ExpertLinear load(const Weights& weights, const std::string& name, std::int64_t experts,
                           std::int64_t inputs, std::int64_t outputs);
};

/// Sends each row of x [tokens, hidden] through its experts, and sums their shares of it.
at::Tensor mix_experts(const at::Tensor& x, const Routing& routing, const ExpertLinear& up,
                       const std::function<at::Tensor(const at::Tensor&)>& activation,
                       const ExpertLinear& down);

}  // namespace torchgauge::models
