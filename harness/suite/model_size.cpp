#include "harness/suite/model_size.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace torchgauge {
namespace {

constexpr ModelSize kSmallModel{.parameters = 2e8, .layers = 12, .vocabulary = 50'000};

std::optional<double> first_number(const Json& config, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    const auto found = config.find(key);
    if (found != config.end() && found->is_number() && *found > 0) return found->get<double>();
  }
  return std::nullopt;
}

std::optional<double> parameters_named(const std::string& name) {
  static const RE2 size(R"((?i)(?:^|[-_/])(\d{1,4}(?:\.\d+)?)([bm])(?:$|[-_]))");
  double count = 0;
  char unit = 0;
  if (!RE2::PartialMatch(name, size, &count, &unit)) return std::nullopt;
  return count * (unit == 'b' || unit == 'B' ? 1e9 : 1e6);
}

}  // namespace

ModelSize rough_size(const Json& config, const std::string& name) {
  const Json& text = config.contains("text_config") ? config.at("text_config") : config;
  const auto layers = first_number(text, {"num_hidden_layers", "n_layer", "num_layers"});
  const auto width = first_number(text, {"hidden_size", "n_embd", "d_model"});
  const double vocabulary = first_number(text, {"vocab_size"}).value_or(kSmallModel.vocabulary);
  if (!layers || !width) {
    const std::optional<double> named = parameters_named(name);
    constexpr double kUsualLayers = 30;
    return {.parameters = named.value_or(kSmallModel.parameters),
            .layers = layers.value_or(named ? kUsualLayers : kSmallModel.layers),
            .vocabulary = vocabulary};
  }
  const double inner =
      first_number(text, {"moe_intermediate_size", "intermediate_size"}).value_or(*width * 8 / 3);
  const double experts =
      first_number(text, {"num_local_experts", "num_experts", "n_routed_experts"}).value_or(1);
  // Attention has about three square matrices, once its keys are shared. An MLP has three.
  const double layer = 3 * *width * (*width + (inner * experts));
  return {.parameters = (*layers * layer) + (vocabulary * *width),
          .layers = *layers,
          .vocabulary = vocabulary};
}

}  // namespace torchgauge
