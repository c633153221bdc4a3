#include "models/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace torchgauge::models {
namespace {

struct Architecture {
  std::string_view model_type;
  std::string_view class_name;
  std::unique_ptr<Model> (*build)(Config&, const Weights&, Placement);
};

constexpr std::array kArchitectures{Architecture{"llama", "LlamaForCausalLM", build_llama}};

const Architecture& find_architecture(Config& config) {
  const auto* found =
      std::ranges::find(kArchitectures, config.text("model_type"), &Architecture::model_type);
  if (found != kArchitectures.end()) return *found;
  std::vector<std::string_view> known(kArchitectures.size());
  std::ranges::transform(kArchitectures, known.begin(), &Architecture::model_type);
  config.fail("model_type",
              fmt::format("is not implemented; the architectures are {}", fmt::join(known, ", ")));
}

}  // namespace

std::unique_ptr<Model> build_model(const protocol::ModelFiles& files, WeightSource& weights,
                                   Placement placement) {
  Config config(files.config, files.config_place);
  const Architecture& architecture = find_architecture(config);
  config.require("architectures", Json::array({architecture.class_name}));
  // The case chooses the dtype and the use of a cache, and ignores special tokens.
  config.ignore(
      {"dtype", "torch_dtype", "use_cache", "bos_token_id", "eos_token_id", "pad_token_id"});
  // For training, or notes about the file.
  config.ignore({"initializer_range", "attention_dropout", "_name_or_path", "transformers_version",
                 "transformers.js_config", "unsloth_fixed", "unsloth_version"});
  std::unique_ptr<Model> model = architecture.build(config, Weights(weights), placement);
  config.refuse_unread();
  return model;
}

}  // namespace torchgauge::models
