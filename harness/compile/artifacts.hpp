#pragma once

#include "harness/base/files.hpp"
#include "harness/process/process.hpp"

// What shows a user what the compiler did: PyTorch's logs, and a case's folder of `--artifacts`.

namespace torchgauge {

/// Whether the user has asked PyTorch for logs.
bool wants_torch_logs();

/// Has a process that compiles pass on those logs, and write its `TORCH_TRACE` into the artifacts.
Command watched(Command command, const std::optional<fs::path>& artifacts);

/// Has any process append its log to the artifacts.
Command logged(Command command, const std::optional<fs::path>& artifacts);

/// The folder for generated code.
std::optional<std::string> code_folder(const std::optional<fs::path>& artifacts);

}  // namespace torchgauge
