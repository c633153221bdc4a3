#pragma once

#include "harness/base/json.hpp"

namespace torchgauge {

/// The text of a config.json. transformers 4 writes Infinity and NaN bare, which JSON forbids, so
/// these become `{"__float__": "Infinity"}` and the like, as transformers 5 writes them.
Json parse_model_config(std::string_view text, std::string_view where);

/// The JSON pointer of each value that a suite's `config` sets.
std::vector<std::string> keys_set_by(const Json& overrides);

/// Gives the head a matrix of its own.
void untie_head(Json& config);

/// Lays a suite's `config` over a model's. A null drops its key, unless null is a setting of that
/// key. Fewer layers also shorten a list of the layers' types.
void override_config(Json& config, const Json& overrides);

}  // namespace torchgauge
