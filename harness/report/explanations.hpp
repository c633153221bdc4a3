#pragma once

#include "harness/report/report.hpp"
#include "harness/results/run.hpp"

namespace torchgauge {

inline constexpr std::size_t kShownOperators = 10;

Report report_of(const std::string& subject, const Explanation& explanation,
                 std::size_t most_rows = kShownOperators);

/// With a part for each result that has an explanation, and nothing else.
Report explanations_of(const Run& run);

}  // namespace torchgauge
