#include "harness/planning/memory.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "harness/backends/backends.hpp"
#include "harness/planning/work_estimate.hpp"

namespace torchgauge {
namespace {

constexpr std::int64_t kLargestSize = std::int64_t{1} << 24;

/// Attention's scores or its mask, which grow with the square of the prompt.
double score_entries(const protocol::ModelShape& model, const protocol::AttentionLayer& layer,
                     const Series& series) {
  const bool cached = task_of(series.mode).uses_kv_cache;
  const bool is_eager = series.backend == kEager;
  const double tokens = real(series.prompt_tokens);
  // `eager` reads the filled part of the cache, and the others mask the whole of it.
  const double pairs = tokens * (tokens + (cached && !is_eager ? real(series.new_tokens) : 0));
  const bool converted = kind_of(series.backend).compiles == Compiles::kElsewhere;
  if (!model.fused_attention || converted) {
    constexpr double kPiece = 1 << 24;  // As in models/layers.hpp.
    const double scores = real(series.batch_size * layer.query_heads) * pairs;
    return 2 * (is_eager ? std::min(scores, kPiece) : scores);
  }
  const bool slides = layer.window.value_or(series.prompt_tokens) < series.prompt_tokens;
  // A mask is there as booleans, and again as numbers.
  const double mask = pairs * (1 + (1 / entry_bytes(series.compute_dtype())));
  if (is_eager) return slides ? mask : 0;
  if (!cached) return slides ? real(series.batch_size) * mask : 0;
  // An exported step repeats its mask for the query heads that share a key head.
  const bool stacks = kind_of(series.backend).compiles == Compiles::kAheadOfTime;
  return real(series.batch_size) * mask *
         (stacks ? real(layer.query_heads) / real(layer.cache.heads) : 1);
}

/// The most that is alive within one layer, since each layer's are freed before the next.
double activation_entries(const protocol::ModelShape& model, const Series& series) {
  const double scan = model.recurrent.scan_entries * entry_bytes(Dtype::kFloat32) /
                      entry_bytes(series.compute_dtype());
  const double chunk = real(model.recurrent.scan_chunk);
  double most =
      real(series.batch_size) * std::ceil(real(series.prompt_tokens) / chunk) * chunk * scan;
  for (const protocol::AttentionLayer& layer : model.attention) {
    const double rows =
        real(series.batch_size) * real(std::max(series.prompt_tokens, layer.encoded.value_or(0)));
    // The residual, its norm, and the layer's output.
    const double stream = 3 * real(model.hidden_size);
    // Queries, keys and values, each again rotated or mixed.
    const double heads =
        2 * real((layer.query_heads + (2 * layer.cache.heads)) * layer.cache.key_size);
    const double attention = (rows * heads) + score_entries(model, layer, series);
    most = std::max(most, (rows * stream) + std::max(attention, 2 * rows * real(model.mlp_size)));
  }
  return most;
}

/// transformers' static cache keeps no more of a sliding layer than its window.
double spared_cache_entries(const protocol::ModelShape& model, const Series& series) {
  if (kind_of(series.backend).host != Host::kPython) return 0;
  const std::int64_t capacity = Work(series).cache_positions;
  double entries = 0;
  for (const auto& [query_heads, cache, window, encoded, shares_cache] : model.attention) {
    if (shares_cache) continue;
    entries += real(cache.heads * (cache.key_size + cache.value_size)) *
               real(capacity - std::min(capacity, window.value_or(capacity)));
  }
  return real(series.batch_size) * entries;
}

/// Packages with constants hold a copy each, and static shapes or recurrent layers make two.
double weight_copies(const protocol::ModelShape& model, const Series& series) {
  // Autocast keeps what it has cast until its context ends.
  if (series.dtype == Dtype::kAutocast && series.backend == kTransformers) return 1.5;
  const auto is = [&](const char* option, std::string_view value) {
    return series.options.contains(option) && series.options.at(option) == value;
  };
  const bool apart =
      kind_of(series.backend).compiles == Compiles::kAheadOfTime && Work(series).decode_steps > 0 &&
      ((is("shapes", "static") && series.prompt_tokens > 1) || state_bytes(model, series) > 0);
  return apart && is("weights_as", "constants") && !is("offload_to_cpu", "true") ? 2 : 1;
}

/// The largest size up to `most` that holds, if all smaller ones do.
std::int64_t largest(std::int64_t most, const std::function<bool(std::int64_t)>& holds) {
  std::int64_t known = 0;
  while (known < most) {
    const std::int64_t middle = most - ((most - known) / 2);
    if (holds(middle)) {
      known = middle;
    } else {
      most = middle - 1;
    }
  }
  return known;
}

}  // namespace

MemoryPlan plan_memory(const protocol::ModelShape& model, const Series& series) {
  const WorkEstimate demand = estimate_work(model, series);
  const double bytes = entry_bytes(series.compute_dtype());
  const double positions =
      real(series.batch_size) * real(task_of(series.mode).uses_kv_cache ? 1 : series.prompt_tokens);
  double activations = bytes * activation_entries(model, series);
  // glibc keeps freed blocks for later, and gives none back until they come to as much as this.
  constexpr double kKeptByMalloc = 64 << 20;
  if (series.device == Device::kCpu) activations += std::min(2 * activations, kKeptByMalloc);
  // `decode` keeps a copy of the state that the prompt left.
  const double held = task_of(series.mode).times_prompt ? 0 : state_bytes(model, series);
  return {.weight_bytes = weight_copies(model, series) * demand.weight_bytes,
          .cache_bytes = demand.cache_bytes + held - (bytes * spared_cache_entries(model, series)),
          .activation_bytes = activations,
          .logit_bytes = bytes * positions * real(model.vocabulary)};
}

std::int64_t largest_batch(const protocol::ModelShape& model, Series series,
                           double capacity_bytes) {
  return largest(kLargestSize, [&](std::int64_t size) {
    series.batch_size = size;
    return fits(plan_memory(model, series), capacity_bytes);
  });
}

std::int64_t largest_context(const protocol::ModelShape& model, Series series,
                             double capacity_bytes, std::optional<std::int64_t> max_positions) {
  const std::int64_t prompt =
      largest(max_positions.value_or(kLargestSize) - series.new_tokens, [&](std::int64_t size) {
        series.prompt_tokens = size;
        return fits(plan_memory(model, series), capacity_bytes);
      });
  return prompt > 0 ? prompt + series.new_tokens : 0;
}

}  // namespace torchgauge
