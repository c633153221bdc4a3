#pragma once

#include "harness/base/json.hpp"

namespace torchgauge {

/// Lays a suite's `config` over a model's. A null drops its key, unless null is a setting of that
/// key. Fewer layers also shorten a list of the layers' types.
void override_config(Json& config, const Json& overrides);

}  // namespace torchgauge
