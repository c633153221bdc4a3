#include "models/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>

namespace torchgauge::models {
namespace {

struct Architecture {
  std::string_view model_type;
  std::string_view class_name;
  Builder* build;
};

constexpr std::array kArchitectures{
    Architecture{"llama", "LlamaForCausalLM", build_llama},
    Architecture{"mistral", "MistralForCausalLM", build_mistral},
    Architecture{"qwen2", "Qwen2ForCausalLM", build_qwen2},
    Architecture{"qwen3", "Qwen3ForCausalLM", build_qwen3},
    Architecture{"gemma2", "Gemma2ForCausalLM", build_gemma2},
    Architecture{"gemma3", "Gemma3ForConditionalGeneration", build_gemma3},
    Architecture{"gemma3_text", "Gemma3ForCausalLM", build_gemma3_text},
    Architecture{"gpt2", "GPT2LMHeadModel", build_gpt2},
    Architecture{"gpt_oss", "GptOssForCausalLM", build_gpt_oss},
    Architecture{"whisper", "WhisperForConditionalGeneration", build_whisper},
};

const Architecture& find_architecture(Config& config) {
  const auto* found =
      std::ranges::find(kArchitectures, config.text("model_type"), &Architecture::model_type);
  if (found != kArchitectures.end()) return *found;
  config.fail("model_type",
              fmt::format("is not implemented; {} are", fmt::join(architectures(), ", ")));
}

std::unique_ptr<Model> build_from(Config& config, const std::string& place, WeightSource& weights,
                                  const Placement& placement) {
  const Architecture& architecture = find_architecture(config);
  config.assume("architectures", Json::array({architecture.class_name}));
  try {
    return architecture.build(config, Weights(weights), placement);
  } catch (const ModelTooLarge& error) {
    throw InputError("{}: {}", place, error.what());
  }
}

}  // namespace

std::vector<std::string> architectures() {
  std::vector<std::string> names(kArchitectures.size());
  std::ranges::transform(kArchitectures, names.begin(), &Architecture::model_type);
  return names;
}

std::unique_ptr<Model> build_model(const protocol::ModelFiles& files, WeightSource& weights,
                                   const Placement& placement) {
  Config config(files.config, files.config_place);
  return build_from(config, files.config_place, weights, placement);
}

std::vector<std::string> unread_keys(const protocol::ModelFiles& files) {
  Config config(files.config, files.config_place);
  WeightList none;
  build_from(config, files.config_place, none, {});
  // The case chooses the dtype.
  config.raw("dtype");
  config.raw("torch_dtype");
  return config.unread();
}

}  // namespace torchgauge::models
