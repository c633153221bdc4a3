#include "harness/runner/model_config.hpp"

namespace torchgauge {

void override_config(Json& config, const Json& overrides) {
  if (!config.is_object()) config = Json::object();
  for (const auto& [key, value] : overrides.items()) {
    // Absent, these would take a default that is not "none".
    const bool null_is_a_setting = key == "sliding_window" || key.ends_with("_softcapping");
    if (value.is_object()) {
      override_config(config[key], value);
    } else if (value.is_null() && !null_is_a_setting) {
      config.erase(key);
    } else {
      config[key] = value;
    }
  }
  const Json layers = overrides.value("num_hidden_layers", Json());
  if (layers.is_number_unsigned() && !overrides.contains("layer_types") &&
      config.value("layer_types", Json()).is_array()) {
    auto& types = config["layer_types"].get_ref<Json::array_t&>();
    types.resize(std::min(types.size(), layers.get<std::size_t>()));
  }
}

}  // namespace torchgauge
