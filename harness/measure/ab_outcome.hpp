#pragma once

#include "harness/measure/outcome.hpp"

namespace torchgauge {

/// What an interval of A's time over B's says, where `precision` is the change that is of no
/// interest, as a share.
AbVerdict verdict_of(const Estimate& speedup, double precision);

/// The one row of a pair.
Result ab_result(const BackendRun& a, const Conditions& a_conditions, const BackendRun& b,
                 const Conditions& b_conditions, bool same_program);

}  // namespace torchgauge
