#include "harness/planning/device_fit.hpp"

#include <algorithm>
#include <cmath>

#include "harness/planning/memory.hpp"
#include "harness/planning/work_estimate.hpp"

namespace torchgauge {
namespace {

protocol::ModelShape one_devices_part(protocol::ModelShape model, std::int64_t degree,
                                      const protocol::Split::Reply& split) {
  const auto scale = [](std::int64_t& count, double share) {
    count = std::llround(real(count) * share);
  };
  model.parameters -= split.parameters_elsewhere;
  scale(model.dense, split.dense_share);
  scale(model.quantized.parameters, split.dense_share);
  scale(model.quantized.bytes, split.dense_share);
  scale(model.expert, split.expert_share);
  scale(model.head, split.head_share);
  if (split.splits_mlp) model.mlp_size /= degree;
  if (!split.splits_attention) return model;
  for (protocol::AttentionLayer& layer : model.attention) {
    layer.query_heads /= degree;
    layer.cache.heads = std::max<std::int64_t>(1, layer.cache.heads / degree);
  }
  return model;
}

}  // namespace

DeviceFit fit_on_devices(const Sizing& sizing, std::int64_t degree,
                         const protocol::Split::Reply& split, double capacity_bytes,
                         const Limits& limits) {
  DeviceFit fit{.tensor_parallel = degree, .obstacle = split.obstacle};
  if (split.obstacle) return fit;
  const Series& series = sizing.series;
  const protocol::ModelShape part = one_devices_part(sizing.model_shape, degree, split);
  const MemoryPlan memory = plan_memory(part, series);
  fit.memory = memory;
  fit.memory_bytes = memory.peak_bytes();
  fit.fits = fits(memory, capacity_bytes);
  fit.largest_batch = largest_batch(part, series, capacity_bytes);
  fit.largest_context = largest_context(part, series, capacity_bytes, sizing.max_positions);
  if (task_of(series.mode).times_prompt) fit.prefill_communication_ms = split.prefill_ms;
  fit.decode_communication_ms = split.decode_ms;
  if (!split.prefill_ms) return fit;

  // The FLOPs are PyTorch's count, and the model's shape gives only this device's share of them.
  const WorkEstimate whole = estimate_work(sizing.model_shape, series);
  WorkEstimate own = estimate_work(part, series);
  own.prefill_flops *= sizing.work.prefill_flops / whole.prefill_flops;
  if (own.decode_flops && whole.decode_flops)
    *own.decode_flops *= sizing.work.decode_flops.value_or(0) / *whole.decode_flops;
  const Prediction times =
      roofline(own, limits, series,
               {.prefill_ms = *split.prefill_ms, .decode_ms = split.decode_ms.value_or(0)});
  fit.latency_ms = times.latency_ms;
  fit.ttft_ms = times.ttft_ms;
  fit.tpot_ms = times.tpot_ms;
  return fit;
}

}  // namespace torchgauge
