#include "harness/model_files/model_config.hpp"

#include <algorithm>
#include <array>

namespace torchgauge {

Json parse_model_config(std::string_view text, std::string_view where) {
  constexpr std::array<std::string_view, 3> kBare{"-Infinity", "Infinity", "NaN"};
  std::string strict;
  for (bool in_string = false; !text.empty();) {
    const auto* bare = std::ranges::find_if(
        kBare, [&](std::string_view word) { return !in_string && text.starts_with(word); });
    const std::size_t length = in_string && text.front() == '\\' ? 2 : 1;
    const std::string_view piece = bare == kBare.end() ? text.substr(0, length) : *bare;
    strict += bare == kBare.end() ? std::string(piece) : dump_json({{"__float__", piece}});
    if (piece == "\"") in_string = !in_string;
    text.remove_prefix(piece.size());
  }
  return parse_json_object(strict, where);
}

std::vector<std::string> keys_set_by(const Json& overrides) {
  std::vector<std::string> keys;
  for (const auto& [key, value] : overrides.items()) {
    const std::string pointer = (Json::json_pointer() / key).to_string();
    if (value.is_object() && !value.contains("__float__")) {
      for (const std::string& inner : keys_set_by(value)) keys.push_back(pointer + inner);
    } else if (!value.is_null()) {
      keys.push_back(pointer);
    }
  }
  return keys;
}

void untie_head(Json& config) {
  config["tie_word_embeddings"] = false;
  if (config.value("text_config", Json()).is_object()) untie_head(config["text_config"]);
}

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
