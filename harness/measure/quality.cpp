#include "harness/measure/quality.hpp"

#include <algorithm>
#include <numeric>

#include "harness/measure/inputs.hpp"
#include "harness/measure/quality_text.hpp"
#include "harness/measure/reference.hpp"

namespace torchgauge {
namespace {

/// Rows of the passage's tokens, or none for a model that cannot read it.
TokenRows passage_for(ModelLibrary& models, const LaunchPlan& plan, TimeLimit& limit) {
  const Case& spec = plan.backend.spec;
  const protocol::Dimensions& model = plan.load.dimensions;
  if (spec.series.weights != WeightsKind::kPretrained || plan.load.features || model.pooled)
    return {};
  std::vector<std::int64_t> tokens =
      models.sources().encode_if_possible(spec, std::string(kQualityText), limit);
  if (tokens.empty() || std::ranges::max(tokens) >= model.vocabulary) return {};
  tokens.resize(std::min<std::size_t>(tokens.size(), model.max_positions.value_or(tokens.size())));
  return {tokens};
}

template <typename Values>
double mean_of(const Values& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

}  // namespace

Quality measure_quality(ModelLibrary& models, const LaunchPlan& plan, const std::string& original,
                        TimeLimit& limit) {
  const Case& spec = plan.backend.spec;
  protocol::ScoreQuality request{.load = plan.load, .original = original};
  request.load.model = with_default_attention(plan.load.model);
  const TokenRows passage = passage_for(models, plan, limit);
  if (!passage.empty()) request.load.input_ids = passage;
  PythonEnvironment& python = models.python();
  const protocol::ScoreQuality::Reply reply =
      python.workers.take(on_device_of(spec, python.installation.worker_of(spec.scorer())), limit)
          ->call(request, limit);

  Quality quality{.quantization = {.weights = reply.weights,
                                   .all_parameters = reply.all_parameters,
                                   .positions = std::ssize(reply.agrees),
                                   .on_text = !passage.empty()}};
  if (reply.agrees.empty()) return quality;
  quality.kl_divergence = mean_of(reply.kl_divergence);
  quality.top1_agreement = mean_of(reply.agrees);
  return quality;
}

}  // namespace torchgauge
