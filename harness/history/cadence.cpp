#include "harness/history/cadence.hpp"

#include <algorithm>
#include <ranges>

#include "harness/base/dates.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kGaps = 7;

}  // namespace

double time_of(const RunSummary* run) { return seconds_at(run->info.started_at).value_or(0); }

Cadence::Cadence(std::span<const RunSummary* const> runs) : last_(time_of(runs.back())) {
  constexpr double kOneBatch = 3600;
  std::vector<double> gaps;
  for (double later = last_; const RunSummary* run : runs | std::views::reverse) {
    const double time = time_of(run);
    if (time == 0 || gaps.size() == kGaps) break;
    if (later - time < kOneBatch) continue;
    gaps.push_back(later - time);
    later = time;
  }
  if (gaps.size() >= 2) gap_ = median(gaps);
}

Cadence Cadence::of(std::span<const Outcome> outcomes) {
  std::vector<const RunSummary*> runs;
  for (const Outcome& outcome : outcomes.last(std::min(outcomes.size(), kGaps + 1)))
    runs.push_back(outcome.run);
  return Cadence(runs);
}

bool Cadence::is_overdue(double now) const {
  return gap_ && now - last_ > std::max(2.5 * *gap_, 1.5 * kSecondsInDay);
}

}  // namespace torchgauge
