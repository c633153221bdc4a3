#include "harness/stats/flips.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "harness/stats/interval.hpp"

namespace torchgauge {
namespace {

/// A stay at the new level that is more than so many times the longest before is no visit.
constexpr std::size_t kTimesAsLong = 3;

/// Runs in a row that are nearer to the new level than to the old.
struct Visit {
  std::size_t first = 0;
  std::size_t end = 0;
};

/// `shares` are 0 at the old level and 1 at the new. It takes so many runs in a row to get to the
/// new one, and so many to get back. The last visit may be going on.
std::vector<Visit> visits_in(std::span<const double> shares, std::size_t to_get_there,
                             std::size_t to_get_back) {
  std::vector<Visit> visits;
  bool is_there = false;
  for (std::size_t end = 1, against = 0; end <= shares.size(); ++end) {
    against = (shares[end - 1] > 0.5) == is_there ? 0 : against + 1;
    if (against < (is_there ? to_get_back : to_get_there)) continue;
    if (is_there) {
      visits.back().end = end - against;
    } else {
      visits.push_back({.first = end - against, .end = shares.size()});
    }
    is_there = !is_there;
    against = 0;
  }
  return visits;
}

/// Flips from one run to the next pass for noise, and make no visits. But many runs are right back.
bool is_often_back(std::span<const double> shares) {
  constexpr std::size_t kFewestRuns = 12;
  constexpr std::size_t kMostRuns = 40;
  shares = shares.last(std::min(shares.size(), kMostRuns));
  std::size_t back = 0;
  std::size_t stay = 0;
  std::size_t longest = 0;
  for (const double share : shares) {
    if (share < 0.25) {
      ++back;
      longest = std::max(longest, std::exchange(stay, 0));
    } else {
      ++stay;
    }
  }
  return shares.size() >= kFewestRuns && back >= 4 && back * 5 >= shares.size() &&
         stay <= kTimesAsLong * longest;
}

}  // namespace

bool flips_between(std::span<const double> logs, std::size_t runs_since, double old_level,
                   double new_level, double deviation) {
  constexpr std::size_t kRecentRuns = 120;
  // Spikes take a few runs back from any level.
  constexpr std::size_t kBackOneRunIn = 8;
  logs = logs.last(std::min(logs.size(), kRecentRuns));
  std::vector<double> shares(logs.size());
  std::ranges::transform(logs, shares.begin(), [&](double value) {
    return (value - old_level) / (new_level - old_level);
  });
  // Where the levels are close, noise alone takes a run or two across.
  const bool are_apart = std::abs(new_level - old_level) > 5 * deviation;
  if (!are_apart && is_often_back(std::span(shares).last(std::min(runs_since, shares.size()))))
    return true;
  std::vector<Visit> visits = are_apart ? visits_in(shares, 2, 1) : visits_in(shares, 4, 4);
  // One run that is back may be a spike, unless that happens time and again.
  if (are_apart && visits.size() < 5) visits = visits_in(shares, 2, 2);
  std::size_t stay = 0;
  if (!visits.empty() && visits.back().end == shares.size()) {
    stay = visits.back().end - visits.back().first;
    visits.pop_back();
  }
  std::erase_if(visits, [&](const Visit& visit) {
    const auto own = std::span(shares).first(visit.end).subspan(visit.first);
    return median({own.begin(), own.end()}) > 2;  // That was some other level.
  });
  if (visits.size() < 2) return false;
  std::size_t longest = 0;
  for (const Visit& visit : visits) longest = std::max(longest, visit.end - visit.first);
  const auto since = std::span(shares).subspan(visits.front().first);
  const std::size_t back = std::ranges::count_if(since, [](double share) { return share <= 0.5; });
  return stay <= kTimesAsLong * longest && back >= 4 && back * kBackOneRunIn >= since.size();
}

}  // namespace torchgauge
