#pragma once

#include "harness/bisect/bisection.hpp"
#include "harness/report/report.hpp"

// What `bisect` prints.

namespace torchgauge {

std::string describe_last_step(const Bisection& bisection);
Json bisection_document(const Bisection& bisection);
Report report_of(const Bisection& bisection);

}  // namespace torchgauge
