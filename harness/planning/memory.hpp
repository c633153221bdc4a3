#pragma once

#include "harness/protocol/model_shape.hpp"
#include "harness/results/ledger.hpp"
#include "harness/results/series.hpp"

namespace torchgauge {

/// Set aside on each device for what no plan covers: libraries, a GPU's context, an allocator's
/// slack.
inline constexpr double kRuntimeBytes = 1 << 30;

MemoryPlan plan_memory(const protocol::ModelShape& model, const Series& series);

inline bool fits(const MemoryPlan& plan, double capacity_bytes) {
  return plan.peak_bytes() + kRuntimeBytes <= capacity_bytes;
}

// With the rest of the series as it is. Each is 0 where nothing fits.
std::int64_t largest_batch(const protocol::ModelShape& model, Series series, double capacity_bytes);
/// Prompt and new tokens together, up to the model's positions.
std::int64_t largest_context(const protocol::ModelShape& model, Series series,
                             double capacity_bytes, std::optional<std::int64_t> max_positions);

}  // namespace torchgauge
