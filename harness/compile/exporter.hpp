#pragma once

#include "harness/compile/export_report.hpp"
#include "harness/model_files/model_library.hpp"

namespace torchgauge {

/// Writes the graphs of placed cases into `folder`, with `manifest.json` last. The cases differ in
/// their mode alone. Throws a CaseFailure, and then leaves the folder's files as they were.
Export export_cases(ModelLibrary& models, std::span<const Case> cases, const fs::path& folder,
                    bool cold);

}  // namespace torchgauge
