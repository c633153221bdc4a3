#include "harness/results/run_dates.hpp"

#include <ctime>

#include "harness/base/dates.hpp"
#include "harness/base/error.hpp"
#include "harness/base/system.hpp"

namespace torchgauge {

PossibleDates PossibleDates::now() {
  return {.first = "2000-01-01T00:00:00Z",
          .last = utc_time(static_cast<double>(std::time(nullptr)) + kSecondsInDay).value_or("")};
}

bool started_between(const RunInfo& info, const std::string& since, const std::string& until) {
  if (info.started_at == kUnknownWord) return since.empty() && until.empty();
  return info.started_at >= since && info.started_at.compare(0, until.size(), until) <= 0;
}

void require_possible_dates(const RunInfo& info) {
  const PossibleDates possible = PossibleDates::now();
  for (const auto& [field, time] : {std::pair("started_at", std::optional(info.started_at)),
                                    std::pair("finished_at", info.finished_at)}) {
    if (!time || possible.hold(*time)) continue;
    throw InputError(
        "run \"{}\": \"{}\" is {}, which is {}; set the clock that is wrong, and import the run "
        "with its true --date",
        info.id, field, *time,
        *time < possible.first ? "before PyTorch" : "in the future, since it is now " + utc_now());
  }
}

}  // namespace torchgauge
