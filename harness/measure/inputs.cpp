#include "harness/measure/inputs.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "harness/base/digest.hpp"
#include "harness/io/safetensors.hpp"

// The standard fixes this engine's output but not a distribution's, so none is used.

namespace torchgauge {

TokenRows random_prompts(const Case& spec, const protocol::Dimensions& dimensions) {
  std::mt19937_64 engine(derive_seed(spec.seed, "prompts"));
  TokenRows prompts(spec.series.batch_size, std::vector<std::int64_t>(spec.series.prompt_tokens));
  for (std::vector<std::int64_t>& prompt : prompts) {
    for (std::int64_t& token : prompt)
      token =
          static_cast<std::int64_t>(engine() % static_cast<std::uint64_t>(dimensions.vocabulary));
    if (const auto end = dimensions.end_token) {
      std::ranges::replace(prompt, *end, (*end + 1) % dimensions.vocabulary);
      prompt.back() = *end;
    }
    prompt.front() = dimensions.start_token.value_or(prompt.front());
  }
  return prompts;
}

TokenRows text_prompts(const Case& spec, const protocol::Dimensions& dimensions,
                       const std::vector<std::int64_t>& tokens) {
  // Compiled code need not check an index.
  if (const std::int64_t highest = std::ranges::max(tokens); highest >= dimensions.vocabulary) {
    throw Error("the prompt has token {}, and the model's vocabulary has only {}", highest,
                dimensions.vocabulary);
  }
  return {static_cast<std::size_t>(spec.series.batch_size), tokens};
}

void write_inputs(const Case& spec, const protocol::Dimensions& dimensions, const fs::path& path) {
  std::map<std::string, TensorLayout> layouts;
  for (auto [name, shape] : dimensions.inputs) {
    shape.insert(shape.begin(), spec.series.batch_size);
    layouts[name] = {.dtype = "F32", .shape = shape};
  }
  const Safetensors file = Safetensors::create(path, layouts);
  std::mt19937_64 engine(derive_seed(spec.seed, "features"));
  for (const auto& [name, tensor] : file.tensors()) {
    for (std::size_t offset = 0; offset < tensor.bytes.size(); offset += sizeof(float)) {
      // In steps of 1/128, which every dtype holds exactly.
      const float value = (static_cast<float>(engine() % 257) / 128) - 1;
      std::memcpy(&tensor.bytes[offset], &value, sizeof value);
    }
  }
  file.mapping()->flush();
}

}  // namespace torchgauge
