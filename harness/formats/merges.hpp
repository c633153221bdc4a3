#pragma once

#include <span>

#include "harness/base/json.hpp"
#include "harness/formats/report.hpp"
#include "harness/results/run.hpp"

// What `import` and `push` print.
namespace torchgauge {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Merged, id, started_at, added, known, replaced, passed_over)

inline Json merges_document(const std::vector<Merged>& runs) { return {{"runs", runs}}; }

/// `place` is the store or the server.
Report report_of(std::span<const Merged> runs, const std::string& place);

}  // namespace torchgauge
