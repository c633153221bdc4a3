#include "harness/measure/capture.hpp"

#include <algorithm>

#include "harness/base/digest.hpp"

namespace torchgauge {
namespace {

void check_prompts(const Safetensors& capture, const LaunchPlan& plan) {
  const Series& series = plan.backend.spec.series;
  auto captured =
      numbers<std::int64_t>(capture, "input_ids", {series.batch_size, series.prompt_tokens});
  for (const std::vector<std::int64_t>& prompt : plan.load.input_ids) {
    if (!std::ranges::equal(prompt, captured.first(prompt.size())))
      throw Error("{} ran other prompts than it was given", series.backend);
    captured = captured.subspan(prompt.size());
  }
}

void check_greedy(std::span<const std::int64_t> tokens, std::span<const float> logits) {
  const std::size_t vocabulary = logits.size() / tokens.size();
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::span<const float> row = logits.subspan(i * vocabulary, vocabulary);
    const auto token = static_cast<std::size_t>(tokens[i]);
    if (token >= vocabulary || row[token] < std::ranges::max(row)) {
      throw CaseFailure(Status::kFailAccuracy,
                        fmt::format("token {} is not the most likely by its own logits", i));
    }
  }
}

void check_experts(const Safetensors& file, const Series& series) {
  const std::vector<std::int64_t>& shape = file.at("experts").layout.shape;
  numbers<std::int64_t>(file, "experts",
                        {series.batch_size, Work(series).positions,
                         shape.size() == 3 ? std::max<std::int64_t>(shape[2], 1) : 1});
}

}  // namespace

std::vector<std::int64_t> logits_shape(const LaunchPlan& plan) {
  const Series& series = plan.backend.spec.series;
  const protocol::Dimensions& model = plan.load.dimensions;
  return {series.batch_size, model.pooled ? 1 : Work(series).logit_positions,
          model.classes.value_or(model.vocabulary)};
}

Capture::Capture(const LaunchPlan& plan, fs::path written)
    : path(std::move(written)),
      file(Safetensors::open(path)),
      logits(numbers<float>(file, "logits", logits_shape(plan))) {
  const Series& series = plan.backend.spec.series;
  const std::vector<std::int64_t> shape = logits_shape(plan);
  check_prompts(file, plan);
  if (task_of(series.mode).uses_kv_cache) {
    const auto chosen = numbers<std::int64_t>(file, "tokens", {shape[0], shape[1]});
    check_greedy(chosen, logits);
    tokens.assign(chosen.begin(), chosen.end());
  } else if (file.tensors().contains("tokens")) {
    throw Error("{} wrote \"tokens\", which {} mode does not have", series.backend,
                name_of(series.mode));
  }
  if (path != plan.capture || !fs::exists(plan.experts)) return;
  const Safetensors choices = Safetensors::open(experts.emplace(plan.experts));
  check_experts(choices, series);
  experts_digest = digest(choices.at("experts").bytes);
}

}  // namespace torchgauge
