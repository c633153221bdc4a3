#pragma once

#include <span>

#include "harness/suite/case.hpp"

// The time and the disk that running cases is expected to take. docs/suites.md gives the method.

namespace torchgauge {

/// What is known of a case beyond its suite.
struct CaseKnowledge {
  Json config = Json::object();    ///< The model's, if it is at hand.
  std::optional<Metrics> earlier;  ///< Of the series' last result that passed.
  bool is_compiled = false;        ///< Its code is likely to be in the cache.
};
using Knowledge = std::function<CaseKnowledge(const Case&)>;

struct RunCost {
  Seconds compiling{};
  Seconds measuring{};  ///< With loading and checking.
  double disk_bytes = 0;
  std::int64_t cases = 0;        ///< That are not skipped.
  std::int64_t timed_cases = 0;  ///< Those of them whose time comes from an earlier result.

  [[nodiscard]] Seconds time() const { return compiling + measuring; }
};

/// With no `knowledge` it depends on the suite alone, and so is the same on every machine.
RunCost expected_cost(std::span<const Case> cases, const Knowledge& knowledge = {});

/// Of both sides of one comparison.
RunCost expected_cost(const Case& a, const Case& b, const Knowledge& knowledge);

}  // namespace torchgauge
