#pragma once

#include "models/experts.hpp"

// How the reference chooses experts. python/torchgauge/worker/routing.py does the same.

namespace torchgauge::worker {

/// Takes the runner-up wherever rounding could have decided the last pick.
std::tuple<at::Tensor, at::Tensor> reroute_near_ties(const at::Tensor& scores, std::int64_t count);

/// Takes the experts that a backend chose, [rows, positions, picks], in a pass over one row after
/// another. It notes in `margins`, of the same shape, how far each router's worst pick scored above
/// the best that was left, as a share of a typical score.
models::TopK follow_experts(const at::Tensor& experts, const at::Tensor& margins);

}  // namespace torchgauge::worker
