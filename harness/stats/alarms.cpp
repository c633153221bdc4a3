#include "harness/stats/alarms.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "harness/stats/interval.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

// RunCounters is a log likelihood ratio. These were tuned on generated histories.
constexpr double kSuspicious = 3.5;
constexpr double kConfirming = 6;
constexpr double kMoreAtTheFloor = 20;
constexpr double kMoreAtFirst = 5;
constexpr double kMostFromOneRun = 5.5;
constexpr double kTailDegrees = 5;
/// The scale of that t, in deviations. A history of kDoubtfulRuns adds a whole deviation to it.
constexpr double kScale = 0.9;
constexpr double kDoubtfulRuns = 8;
/// What a spike costs for landing where it did, beside the cost of its happening at all.
constexpr double kSpikeSpread = 2;
/// A smaller shift is a machine's wandering, however long it lasts.
constexpr double kLeastDeviations = 2;

constexpr std::size_t kHoldingRuns = 3;
constexpr std::size_t kLeapRuns = 2;
constexpr std::size_t kMaxRunsSince = 32;
/// The old level is that of its first runs, so that drift adds up against it.
constexpr std::size_t kAnchorRuns = 60;

/// What values cost to explain: Student's t, and past it the flat price of a spike.
class Fit {
 public:
  Fit(const Noise& noise, std::size_t history)
      : scale_(noise.deviation *
               (kScale + std::pow(kDoubtfulRuns / static_cast<double>(history), 2))),
        // Where spikes are common, several in a row mean less.
        spike_cost_(std::min(kMostFromOneRun, kSpikeSpread - std::log(noise.spike_rate + 1e-9))) {}

  [[nodiscard]] double scale() const { return scale_; }

  [[nodiscard]] double cost(std::span<const double> values, double level) const {
    double sum = 0;
    for (const double value : values) {
      sum += std::min(spike_cost_, (kTailDegrees + 1) / 2 * std::log1p(squared(value - level)));
    }
    return sum;
  }

  /// What a run that is far out says for a change, wherever it lands.
  [[nodiscard]] double evidence_of_one_far_out() const { return spike_cost_ - kSpikeSpread; }

  /// The likeliest level near the median.
  [[nodiscard]] double level(std::span<const double> values) const {
    double level = median({values.begin(), values.end()});
    for (int pass = 0; pass < 2; ++pass) {
      double weights = 0;
      double pull = 0;
      for (const double value : values) {
        const double weight = 1 / (1 + squared(value - level));
        weights += weight;
        pull += weight * (value - level);
      }
      level += pull / weights;
    }
    return level;
  }

 private:
  [[nodiscard]] double squared(double residual) const {
    return residual * residual / (scale_ * scale_ * kTailDegrees);
  }

  double scale_;
  double spike_cost_;
};

struct Partition {
  std::size_t runs_since = 0;
  double size = 0;
  double evidence = 0;

  /// False alarms are small shifts under noise that looked too low, or three spikes in a row, so
  /// those must show more.
  [[nodiscard]] bool confirms(double floor) const {
    const double needed = kConfirming + (kMoreAtTheFloor * floor / size) +
                          (runs_since == kHoldingRuns ? kMoreAtFirst : 0);
    return runs_since >= kHoldingRuns && evidence >= needed;
  }
};

/// At one more run like so many earlier ones. The first of those may have been a spike.
double surprise(std::ptrdiff_t alike, std::size_t runs) {
  return -std::log((std::max(0.0, static_cast<double>(alike - 1)) / static_cast<double>(runs)) +
                   1e-9);
}

/// A series that flips between two levels is often at the other for a few runs by chance.
double most_evidence(std::span<const double> before, double new_level, double size,
                     std::size_t runs) {
  const auto visits = std::ranges::count_if(
      before, [&](double value) { return std::abs(value - new_level) < size / 3; });
  return surprise(visits, before.size()) * static_cast<double>(runs);
}

/// For runs that are all far out to one side, and need not agree with each other.
double evidence_of_scatter(std::span<const double> before, std::span<const double> after,
                           double old_level, const Fit& fit) {
  constexpr double kFarOut = 7;
  const auto [lowest, highest] = std::ranges::minmax(after);
  const double nearest = std::clamp(old_level, lowest, highest) - old_level;
  if (std::abs(nearest) < kFarOut * fit.scale() || before.size() < 2 * kMinHistory) return 0;
  const auto as_far = std::ranges::count_if(
      before, [&](double value) { return (value - old_level) / nearest >= 1; });
  return std::min(fit.evidence_of_one_far_out(), surprise(as_far, before.size())) *
         static_cast<double>(after.size());
}

/// How much better two levels explain the segment than one, if its last runs are at the second.
Partition split_at(std::span<const double> segment, std::size_t runs_since, const Fit& fit,
                   double floor) {
  const auto after = segment.last(runs_since);
  const auto before = segment.first(std::min(segment.size() - runs_since, kAnchorRuns));
  const double old_level = fit.level(before);
  const double new_level = fit.level(after);
  const double size = std::abs(new_level - old_level);
  if (size < std::max(floor, kLeastDeviations * fit.scale())) return {};
  const Partition scattered{.runs_since = runs_since,
                            .size = size,
                            .evidence = evidence_of_scatter(before, after, old_level, fit)};
  // It must still hold.
  if (std::abs(after.back() - new_level) >= std::abs(after.back() - old_level)) return scattered;

  std::vector<double> both(before.begin(), before.end());
  both.insert(both.end(), after.begin(), after.end());
  const double one_level = std::min(
      {fit.cost(both, fit.level(both)), fit.cost(both, old_level), fit.cost(both, new_level)});
  const double evidence = one_level - fit.cost(before, old_level) - fit.cost(after, new_level);
  return {
      .runs_since = runs_since,
      .size = size,
      .evidence = std::max(scattered.evidence,
                           std::min(evidence, most_evidence(before, new_level, size, runs_since)))};
}

/// Two runs that are both half as large again as the old level, or that much smaller, need no
/// third. Noise may hide a little of the size.
bool ends_in_a_leap(std::span<const double> segment, const Fit& fit) {
  constexpr double kLeap = 1.5;
  constexpr double kLeastSeen = 1.4;
  constexpr double kFarOut = 4;
  constexpr double kRareEnough = 4;
  if (segment.size() < 2 * kLeapRuns) return false;
  const auto [lowest, highest] = std::ranges::minmax(segment.last(kLeapRuns));
  const auto distance_from = [low = lowest, high = highest](double level) {
    return std::clamp(level, low, high) - level;
  };
  const double needed = std::max(
      {std::log(kLeap) - (kFarOut * fit.scale()), std::log(kLeastSeen), kFarOut * fit.scale()});
  const auto earlier = segment.first(segment.size() - kLeapRuns);
  // This spares nearly all runs the fit, and leaves the end of a slope to the other rules.
  if (std::abs(distance_from(earlier.back())) < needed / 2) return false;
  const auto before = earlier.last(std::min(earlier.size(), kAnchorRuns));
  const double old_level = fit.level(before);
  const double nearest = distance_from(old_level);
  const auto as_far = std::ranges::count_if(
      before, [&](double value) { return (value - old_level) / nearest >= 2.0 / 3; });
  return std::abs(nearest) >= needed && surprise(as_far, before.size()) >= kRareEnough;
}

/// The median of a segment's start, which stays the same once the segment is long.
class RoughLevel {
 public:
  double of(std::span<const double> start) {
    if (start.data() != start_.data() || start.size() != start_.size())
      level_ = median({start.begin(), start.end()});
    start_ = start;
    return level_;
  }

 private:
  std::span<const double> start_;
  double level_ = 0;
};

Partition best_split(std::span<const double> segment, const Fit& fit, double floor,
                     RoughLevel& rough) {
  Partition best;
  if (segment.size() <= kHoldingRuns) return best;
  const std::size_t most = std::min(segment.size() - kHoldingRuns, kMaxRunsSince);
  // A cheap sum spares nearly all splits their fits.
  const double rough_level = rough.of(segment.first(std::min(segment.size() - most, kAnchorRuns)));
  double sum = 0;
  for (std::size_t runs = 1; runs <= most; ++runs) {
    sum += std::clamp((segment[segment.size() - runs] - rough_level) / fit.scale(), -4.0, 4.0);
    if (sum * sum < 9 * static_cast<double>(runs)) continue;
    const Partition split = split_at(segment, runs, fit, floor);
    if (split.evidence > best.evidence) best = split;
  }
  return best;
}

}  // namespace

void watch_series(std::span<const double> logs, double floor, Watch& watch) {
  std::size_t start = watch.alarms.empty() ? 0 : watch.alarms.back().first;
  std::optional<Fit> fit;
  RoughLevel rough;
  for (std::size_t seen = std::max(watch.seen + 1, kMinHistory); seen <= logs.size(); ++seen) {
    // The noise of a long history hardly moves, and learning it is most of the work.
    const std::size_t learnt = seen <= kNoiseWindow ? seen : seen - (seen % 10);
    // Some metrics repeat exactly, and a change of `floor` in those is beyond doubt.
    if (!fit || learnt == seen) fit.emplace(noise_of(logs.first(learnt), floor / 10), learnt);
    const auto segment = logs.first(seen).subspan(start);
    const Partition split = best_split(segment, *fit, floor, rough);
    watch.seen = seen;
    watch.suspect.reset();
    if (split.confirms(floor) || ends_in_a_leap(segment, *fit)) {
      start = seen - (split.confirms(floor) ? split.runs_since : kLeapRuns);
      watch.alarms.push_back({.first = start, .last = seen - 1});
    } else if (split.evidence >= kSuspicious) {
      watch.suspect = seen - split.runs_since;
    }
  }
}

}  // namespace torchgauge
