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

/// The weights that one pass over so many rows reads.
double read_entries(const protocol::ModelShape& model, std::int64_t rows) {
  return real(model.dense + model.head) + (real(model.expert) * active_experts(model, rows));
}

double decode_entries(const protocol::ModelShape& model, const Series& series) {
  const std::int64_t steps = Work(series).decode_steps;
  double cached = 0;
  for (const protocol::AttentionLayer& layer : model.attention) {
    const double keys =
        keys_seen(layer, series.prompt_tokens + steps) - keys_seen(layer, series.prompt_tokens);
    cached += real(layer.cache.heads) * head_width(layer) * keys / real(steps);
  }
  return read_entries(model, series.batch_size) + (real(series.batch_size) * cached);
}

double cache_entries(const protocol::ModelShape& model, const Series& series) {
  const std::int64_t capacity = Work(series).cache_positions;
  double entries = 0;
  for (const protocol::AttentionLayer& layer : model.attention)
    entries += real(layer.cache.heads) * head_width(layer) * real(layer.encoded.value_or(capacity));
  return real(series.batch_size) * entries;
}

}  // namespace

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
      .prefill_bytes = bytes * read_entries(model, series.batch_size * series.prompt_tokens),
      .weight_bytes = entry_bytes(series.stored_dtype()) * real(model.parameters),
      .cache_bytes = bytes * cache_entries(model, series)};
  if (work.decode_steps > 0) {
    demand.decode_bytes = bytes * decode_entries(model, series);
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
