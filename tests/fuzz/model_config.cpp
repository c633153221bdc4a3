#include "harness/model_files/model_config.hpp"

#include "harness/planning/memory.hpp"
#include "models/model.hpp"
#include "tests/fuzz/parsers.hpp"

namespace torchgauge::fuzz {

bool model_config(std::string_view input) {
  models::WeightList weights;
  protocol::ModelShape model_shape;
  try {
    const protocol::ModelFiles files{.config = parse_model_config(input, "config.json"),
                                     .config_place = "config.json"};
    model_shape = models::build_model(files, weights, {})->model_shape();
    for (const std::string& key : models::unread_keys(files))
      require(files.config.contains(Json::json_pointer(key)), "has no key " + key);
  } catch (const InputError& error) {
    const std::string message = error.what();
    require(message.starts_with("config.json"), "names no file: " + message);
    return false;
  }
  model_shape.parameters = weights.parameters;
  const Series series{.backend = "eager",
                      .mode = Mode::kGenerate,
                      .batch_size = 2,
                      .prompt_tokens = 8,
                      .new_tokens = 4};
  require(model_shape.dense > 0 && plan_memory(model_shape, series).peak_bytes() > 0,
          "has no size");
  return true;
}

}  // namespace torchgauge::fuzz
