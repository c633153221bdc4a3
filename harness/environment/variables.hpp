#pragma once

#include <map>
#include <string>

namespace torchgauge {

/// Those of this process's environment that PyTorch, its compilers or the libraries below them
/// read. They are stored and shared, so nothing that may be a secret is in them.
std::map<std::string, std::string> variables_that_move_numbers();

}  // namespace torchgauge
