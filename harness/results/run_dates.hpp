#pragma once

#include <string>

#include "harness/results/run.hpp"

// A wrong clock would put a run at the wrong end of every history.
namespace torchgauge {

/// The times at which a run can have started.
struct PossibleDates {
  std::string first;
  std::string last;

  /// From before any PyTorch until a day from now, which allows for a wrong time zone.
  static PossibleDates now();

  /// A date that is not known is possible.
  [[nodiscard]] bool hold(const std::string& time) const {
    return time == kUnknownWord || (first <= time && time <= last);
  }
};

/// Throws an InputError.
void require_possible_dates(const RunInfo& info);

/// Both ends are included, and a day means all of it. An empty end is open.
bool started_between(const RunInfo& info, const std::string& since, const std::string& until);

}  // namespace torchgauge
