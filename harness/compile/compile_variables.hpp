#pragma once

#include <map>
#include <set>
#include <span>
#include <string>

#include "harness/base/files.hpp"

// The environment variables that can change what a compile produces.

namespace torchgauge {

/// Every quoted name in capitals, if this Python source reads the environment at all.
std::set<std::string> variables_named_in(std::string_view source);

/// The same for the Python sources among `files`. The answer is kept in `memo`, whose name must
/// change with their content.
std::set<std::string> variables_named_in(std::span<const fs::path> files, const fs::path& memo);

/// Those that are set, and are among `named` or are read by libtorch, its libraries or the C++
/// compiler. Each has a digest of its value, which may be a secret.
std::map<std::string, std::string> compile_variables(const std::set<std::string>& named = {});

}  // namespace torchgauge
