#pragma once

#include "harness/operators/tables.hpp"

namespace torchgauge {

/// The rows of two tables that do the same work, with their figures in those tables.
struct MatchedRows {
  std::set<OperatorKey> keys;
  ExplainedOperator shown;

  [[nodiscard]] double time_in(const OperatorTable& table) const;
};

/// A row is its own match where both sides call it as often. The others were split, fused or
/// replaced, and those that share a module are one match. So is all the host's time.
std::vector<MatchedRows> match_rows(const OperatorTable& base, const OperatorTable& head);

}  // namespace torchgauge
