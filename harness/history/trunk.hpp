#pragma once

#include "harness/store/timeline.hpp"

namespace torchgauge {

/// The branch `main`, or else `master`, or else the only one. An empty store's is `main`.
std::optional<std::string> certain_trunk(const Timeline& timeline);

/// That, or else the branch with the most runs.
std::string likely_trunk(const Timeline& timeline);

}  // namespace torchgauge
