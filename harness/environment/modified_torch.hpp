#pragma once

#include "harness/environment/installation.hpp"

namespace torchgauge {

/// Names the files in which torch differs from its wheel, or from its checkout's commit.
std::optional<std::string> modified_torch_files(const Installation& installation,
                                                Progress& progress);

}  // namespace torchgauge
