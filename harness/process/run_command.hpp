#pragma once

#include <functional>

#include "harness/process/process.hpp"

namespace torchgauge {

/// Runs a program to its end, and returns the lines that it printed. If it fails, that is an
/// EnvironmentError with its last words.
std::vector<std::string> run_command(const Command& command,
                                     const std::function<void(const std::string&)>& on_line = {});

}  // namespace torchgauge
