#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <random>
#include <string>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/protocol/model_shape.hpp"
#include "harness/results/result.hpp"
#include "tests/fuzz/mutate.hpp"

namespace torchgauge {

using testing::ElementsAre;
using testing::HasSubstr;

class InFolder : public testing::Test {
 protected:
  [[nodiscard]] fs::path path(const std::string& name) const { return folder_.path() / name; }

  fs::path write(const std::string& name, std::string_view content) {
    fs::create_directories(path(name).parent_path());
    std::ofstream(path(name), std::ios::binary) << content;
    return path(name);
  }

  [[nodiscard]] std::string read(const std::string& name) const {
    std::ifstream file(path(name), std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

 private:
  TemporaryFolder folder_{fs::temp_directory_path()};
};

/// The message of the InputError that `action` throws, or "accepted". Anything else fails the test.
std::string refusal(const auto& action) {
  try {
    action();
    return "accepted";
  } catch (const InputError& error) {
    return error.what();
  }
}

inline Series some_series(const std::string& model = "m") {
  return {.model = model,
          .backend = "aot_inductor",
          .baseline = "eager",
          .mode = Mode::kGenerate,
          .device_name = "cpu",
          .threads = 2,
          .batch_size = 1,
          .prompt_tokens = 8,
          .new_tokens = 5};
}

/// From Llama-3.1-8B's config.json.
inline protocol::ModelShape llama_8b() {
  const protocol::AttentionLayer layer{.query_heads = 32, .cache = {8, 128, 128}};
  return {.parameters = 8'030'261'248,
          .dense = 6'979'321'856,
          .head = 525'336'576,
          .attention = {32, layer},
          .vocabulary = 128'256,
          .hidden_size = 4096,
          .mlp_size = 14'336};
}

inline PhaseTimes with_ttft(double ms) {
  PhaseTimes phases;
  phases[kTtft.name] = ms;
  return phases;
}

}  // namespace torchgauge
