#include "models/attention.hpp"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <c10/util/ScopeExit.h>

#include <algorithm>
#include <limits>

#include "models/layers.hpp"

namespace torchgauge::models {
namespace {

bool has_fused_kernel(const Attend& attend) { return !attend.softcap && !attend.sinks.defined(); }

/// Keeps cuDNN out of one-token attention while the result lasts. It makes a plan for each key
/// length, which is one for each token, and it decodes wrongly on a B200 (pytorch/pytorch issue
/// 193893).
auto without_cudnn_to_decode(const at::Tensor& queries) {
  const bool allowed = at::globalContext().userEnabledCuDNNSDP();
  at::globalContext().setSDPUseCuDNN(allowed && queries.size(2) > 1);
  return c10::make_scope_exit([allowed] { at::globalContext().setSDPUseCuDNN(allowed); });
}

/// The query heads that share a key head, as if they were more tokens of one head.
at::Tensor stacked(const at::Tensor& x, const at::Tensor& keys) {
  return x.reshape({x.size(0), keys.size(1), -1, x.size(3)});
}

at::Tensor unstacked(const at::Tensor& x, const at::Tensor& queries) {
  return x.reshape({queries.size(0), queries.size(1), queries.size(2), -1});
}

at::Tensor by_hand(const Attend& attend, const at::Tensor& queries, const LayerCache& memory,
                   const std::optional<at::Tensor>& visible) {
  const auto& [keys, values] = memory;
  at::Tensor scores = unstacked(stacked(queries, keys).matmul(keys.mT()), queries);
  scores = soft_capped(scores.mul_(attend.scale), attend.softcap);
  if (visible)
    scores.masked_fill_(visible->logical_not(), -std::numeric_limits<double>::infinity());
  if (attend.sinks.defined()) {
    const at::Tensor sinks = attend.sinks.to(scores.dtype()).view({1, -1, 1, 1});
    scores = at::cat({scores, sinks.expand({scores.size(0), -1, scores.size(2), 1})}, -1);
  }
  const at::Tensor shares = scores.softmax(-1).narrow(-1, 0, keys.size(2));
  return unstacked(stacked(shares, keys).matmul(values), queries);
}

/// The queries are the last positions of the memory.
at::Tensor look_back(const Attend& attend, const at::Tensor& queries, LayerCache memory) {
  const std::int64_t tokens = queries.size(2);
  if (attend.window) {
    const std::int64_t reach = *attend.window + tokens - 1;
    memory = {.keys = memory.keys.slice(2, -reach), .values = memory.values.slice(2, -reach)};
  }
  const auto& [keys, values] = memory;
  const std::int64_t seen = keys.size(2);
  const std::int64_t window = attend.window.value_or(seen);
  const bool fused = has_fused_kernel(attend);

  std::optional<at::Tensor> visible;
  if (tokens > 1 && (tokens < seen || window < seen || !fused)) {
    visible = at::ones({tokens, seen}, queries.options().dtype(at::kBool)).tril_(seen - tokens);
    if (window < seen) visible->triu_(seen - tokens - window + 1);
  }
  if (!fused) return by_hand(attend, queries, memory, visible);
  // On a GPU, only the kernels for half precision with no mask take groups of query heads.
  const bool takes_groups = queries.is_cpu() || (queries.element_size() == 2 && !visible);
  // Stacked, each key head is read once. In bfloat16 on a CPU that is several times faster.
  const bool stack = tokens == 1 && (queries.is_cpu() || !takes_groups);
  const at::Tensor asking = stack ? stacked(queries, keys) : queries;
  const std::int64_t groups = asking.size(1) / keys.size(1);
  const auto spread = [&](const at::Tensor& x) {
    return takes_groups || groups == 1 ? x : x.repeat_interleave(groups, 1);
  };
  return unstacked(at::scaled_dot_product_attention(
                       asking, spread(keys), spread(values), visible, /*dropout_p=*/0,
                       /*is_causal=*/tokens > 1 && !visible, attend.scale,
                       /*enable_gqa=*/takes_groups && groups > 1),
                   queries);
}

/// One query over the whole cache, of which a mask leaves the part that `position` [1] sees.
at::Tensor look_back_from(const Attend& attend, const at::Tensor& queries, const LayerCache& cache,
                          const at::Tensor& position) {
  const at::Tensor age = position.view({1, 1}) - at::arange(cache.keys.size(2), position.options());
  const at::Tensor visible = age >= 0;
  if (attend.window) visible.logical_and_(age < *attend.window);
  if (!has_fused_kernel(attend)) return by_hand(attend, queries, cache, visible);
  // Stacked, since not every kernel that takes a mask takes groups.
  return unstacked(
      at::scaled_dot_product_attention(stacked(queries, cache.keys), cache.keys, cache.values,
                                       visible, /*dropout_p=*/0, /*is_causal=*/false, attend.scale),
      queries);
}

at::Tensor joined_heads(const at::Tensor& x) { return x.transpose(1, 2).flatten(2); }

}  // namespace

at::Tensor split_heads(const at::Tensor& x, std::int64_t head_dim) {
  return x.view({x.size(0), x.size(1), -1, head_dim}).transpose(1, 2);
}

at::Tensor Attend::all(const at::Tensor& queries, const LayerCache& memory) const {
  const auto kernels = without_cudnn_to_decode(queries);
  return joined_heads(at::scaled_dot_product_attention(
      queries, memory.keys, memory.values, std::nullopt, /*dropout_p=*/0, false, scale));
}

at::Tensor Attend::causal(const at::Tensor& queries, LayerCache memory, const LayerCache* cache,
                          const Position& position) const {
  const auto kernels = without_cudnn_to_decode(queries);
  const std::int64_t tokens = queries.size(2);
  if (cache != nullptr && position.on_device.defined()) {
    cache->keys.index_copy_(2, position.on_device, memory.keys);
    cache->values.index_copy_(2, position.on_device, memory.values);
    return joined_heads(look_back_from(*this, queries, *cache, position.on_device));
  }
  if (cache != nullptr) {
    const std::int64_t start = position.start;
    cache->keys.narrow(2, start, tokens).copy_(memory.keys);
    cache->values.narrow(2, start, tokens).copy_(memory.values);
    memory = {.keys = cache->keys.narrow(2, 0, start + tokens),
              .values = cache->values.narrow(2, 0, start + tokens)};
  }
  // With no fused kernel, and GPUs have none for float64, all the scores at once would not fit.
  const std::int64_t step = std::max<std::int64_t>(
      1, kPieceElements / (queries.size(0) * queries.size(1) * memory.keys.size(2)));
  if (tokens <= step || (has_fused_kernel(*this) && queries.scalar_type() != at::kDouble))
    return joined_heads(look_back(*this, queries, std::move(memory)));

  std::vector<at::Tensor> pieces;
  for (std::int64_t first = 0; first < tokens; first += step) {
    const std::int64_t seen = memory.keys.size(2) - tokens + first + step;
    pieces.push_back(look_back(
        *this, queries.slice(2, first, first + step),
        {.keys = memory.keys.slice(2, 0, seen), .values = memory.values.slice(2, 0, seen)}));
  }
  return joined_heads(at::cat(pieces, 2));
}

}  // namespace torchgauge::models
