#pragma once

#include <set>

#include "harness/history/overview.hpp"

// What an overview has that nobody has been told. A regression or a failure is known by several
// marks, each of which names one of its runs. It so stays known when a run comes late or is
// removed.
namespace torchgauge {

struct News {
  std::vector<const Change*> regressions;
  std::vector<NewFailure> failures;
  /// Those that are not yet known, of this news and of older news that goes on.
  std::vector<std::string> marks;

  [[nodiscard]] bool empty() const { return regressions.empty() && failures.empty(); }
};

/// A case that is only missing is no news, since its shard may be on its way.
News news_in(const Overview& overview, const std::set<std::string>& known);

}  // namespace torchgauge
