#include "harness/planning/work_estimate.hpp"

#include <algorithm>
#include <cmath>

namespace torchgauge {
namespace {

/// The keys that the first `tokens` positions attend to, all together.
double keys_seen(const protocol::AttentionLayer& layer, std::int64_t tokens) {
  if (layer.encoded) return real(tokens) * real(*layer.encoded);
  const double growing = real(std::min(tokens, layer.window.value_or(tokens)));
  return (growing * (growing + 1) / 2) + ((real(tokens) - growing) * growing);
}

double head_width(const protocol::AttentionLayer& layer) {
  return real(layer.cache.key_size + layer.cache.value_size);
}

/// Of one row, in a pass over so many tokens that has logits for so many of them.
double pass_flops(const protocol::ModelShape& model, std::int64_t tokens, std::int64_t logits) {
  double products = (real(tokens) * real(model.dense + (model.expert * model.experts_per_token))) +
                    (real(logits) * real(model.head));
  // Each entry of a state is written by one product and read by another, at the least.
  products += 2 * real(tokens) * real(model.recurrent.entries + model.recurrent.float32_entries);
  for (const protocol::AttentionLayer& layer : model.attention)
    products += real(layer.query_heads) * head_width(layer) * keys_seen(layer, tokens);
  return (2 * products) + model.encoder_flops;
}

/// How many experts of a layer so many rows wake, if each chooses evenly and by itself.
double active_experts(const protocol::ModelShape& model, std::int64_t rows) {
  if (model.experts == 0) return 0;
  const double passed_over = 1 - (real(model.experts_per_token) / real(model.experts));
  return real(model.experts) * (1 - std::pow(passed_over, rows));
}

/// Of so many weights, the quantised ones among them.
double bytes_of(double entries, const protocol::ModelShape& model, Dtype dtype) {
  const QuantizedWeights& quantized = model.quantized;
  if (quantized.parameters == 0) return entries * entry_bytes(dtype);
  const double packed = std::min(real(quantized.parameters), entries - real(model.head));
  return (packed * real(quantized.bytes) / real(quantized.parameters)) +
         ((entries - packed) * entry_bytes(dtype));
}

/// The weights that one pass over so many rows reads.
double read_bytes(const protocol::ModelShape& model, const Series& series, std::int64_t rows) {
  return bytes_of(
      real(model.dense + model.head) + (real(model.expert) * active_experts(model, rows)), model,
      series.compute_dtype());
}

/// Of the KV cache, in the mean decode step.
double attended_entries(const protocol::ModelShape& model, const Series& series) {
  const std::int64_t steps = Work(series).decode_steps;
  double cached = 0;
  for (const protocol::AttentionLayer& layer : model.attention) {
    const double keys =
        keys_seen(layer, series.prompt_tokens + steps) - keys_seen(layer, series.prompt_tokens);
    cached += real(layer.cache.heads) * head_width(layer) * keys / real(steps);
  }
  return real(series.batch_size) * cached;
}

double cache_entries(const protocol::ModelShape& model, const Series& series) {
  const std::int64_t capacity = Work(series).cache_positions;
  double entries = 0;
  for (const protocol::AttentionLayer& layer : model.attention) {
    if (layer.shares_cache) continue;
    entries += real(layer.cache.heads) * head_width(layer) * real(layer.encoded.value_or(capacity));
  }
  return real(series.batch_size) * entries;
}

}  // namespace

double state_bytes(const protocol::ModelShape& model, const Series& series) {
  if (!task_of(series.mode).uses_kv_cache) return 0;
  return real(series.batch_size) *
         ((entry_bytes(series.compute_dtype()) * real(model.recurrent.entries)) +
          (entry_bytes(Dtype::kFloat32) * real(model.recurrent.float32_entries)));
}

WorkEstimate estimate_work(const protocol::ModelShape& model, const Series& series) {
  const double bytes = entry_bytes(series.compute_dtype());
  const Work work(series);
  const double rows = real(series.batch_size);
  const double prompt =
      pass_flops(model, series.prompt_tokens, work.logit_positions - work.decode_steps);
  // The backward pass has two products for each of the forward's.
  const double passes = work.task.trains ? 3 : 1;
  WorkEstimate demand{
      .prefill_flops = passes * rows * prompt,
      .prefill_bytes = read_bytes(model, series, series.batch_size * series.prompt_tokens),
      .weight_bytes = bytes_of(real(model.parameters), model, series.stored_dtype()),
      .cache_bytes = (bytes * cache_entries(model, series)) + state_bytes(model, series)};
  if (work.decode_steps > 0) {
    demand.decode_bytes = read_bytes(model, series, series.batch_size) +
                          (bytes * attended_entries(model, series)) + state_bytes(model, series);
    demand.decode_flops = rows *
                          (pass_flops(model, work.positions, work.logit_positions) - prompt) /
                          real(work.decode_steps);
  }
  return demand;
}

Prediction roofline(const WorkEstimate& demand, const Limits& limits, const Series& series,
                    Communication communication) {
  const auto least_ms = [&](std::optional<double> flops, std::optional<double> bytes) {
    return 1000 *
           std::max(flops.value_or(0) / limits.flops_per_s, bytes.value_or(0) / limits.bytes_per_s);
  };
  const double prefill_ms =
      least_ms(demand.prefill_flops, demand.prefill_bytes) + communication.prefill_ms;
  const Work work(series);
  const double prompt_ms = work.task.times_prompt ? prefill_ms : 0;
  Prediction times{.latency_ms = prompt_ms};
  if (work.task.uses_kv_cache && work.task.times_prompt) times.ttft_ms = prompt_ms;
  if (work.decode_steps > 0) {
    const double step_ms =
        least_ms(demand.decode_flops, demand.decode_bytes) + communication.decode_ms;
    times.tpot_ms = step_ms;
    times.latency_ms = prompt_ms + (real(work.decode_steps) * step_ms);
  }
  return times;
}

void set_limit_shares(const WorkEstimate& demand, const Limits& limits, const Series& series,
                      Metrics& metrics) {
  const auto percent = [](double work, double per_s, const Estimate& time_ms) {
    return reciprocal(100 * 1000 * work / per_s, time_ms);
  };
  if (const auto tpot = metrics.get(kTpot); tpot && demand.decode_bytes)
    metrics.set(kBandwidthShare, percent(*demand.decode_bytes, limits.bytes_per_s, *tpot));
  if (const auto prefill = metrics.get(task_of(series.mode).uses_kv_cache ? kTtft : kLatency);
      prefill && demand.prefill_flops > 0)
    metrics.set(kMatrixShare, percent(demand.prefill_flops, limits.flops_per_s, *prefill));
}

}  // namespace torchgauge
