#pragma once

#include <span>

#include "harness/base/json.hpp"
#include "harness/report/report.hpp"
#include "harness/results/run.hpp"

// What `import` and `push` print.
namespace torchgauge {

inline Json merges_document(const std::vector<Merged>& runs) { return {{"runs", runs}}; }

/// `place` is the store or the server.
Report report_of(std::span<const Merged> runs, const std::string& place);

}  // namespace torchgauge
