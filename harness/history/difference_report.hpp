#pragma once

#include "harness/base/json.hpp"
#include "harness/history/differences.hpp"
#include "harness/report/report.hpp"

// What `compare` prints.
namespace torchgauge {

void to_json(Json& out, const Differences& differences);

/// Of each finding. Regressions and improvements include those of status.
Json counts_of(const Differences& differences);

Report report_of(const Differences& differences);

}  // namespace torchgauge
