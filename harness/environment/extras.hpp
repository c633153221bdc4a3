#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/environment/installation.hpp"

// The optional Python packages that some backends need.

namespace torchgauge {

/// As they are imported. A backend that is always there has none.
std::vector<std::string> extra_modules(std::string_view backend);

/// If one of them is missing, says so, with the command that installs it.
std::optional<std::string> missing_extra(const Installation& installation,
                                         std::string_view backend);

}  // namespace torchgauge
