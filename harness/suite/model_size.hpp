#pragma once

#include "harness/base/json.hpp"

namespace torchgauge {

/// Rough dimensions, for an estimate that may have no config and can start no worker.
struct ModelSize {
  double parameters = 0;
  double layers = 0;
  double vocabulary = 0;
};

/// From the config's usual keys, or else from a size in the name such as "1.7B", or else that of a
/// small model.
ModelSize rough_size(const Json& config, const std::string& name);

}  // namespace torchgauge
