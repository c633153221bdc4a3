#include "harness/stats/steps.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "harness/stats/flips.hpp"
#include "harness/stats/interval.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

using Logs = std::span<const double>;

double level_of(Logs logs) { return median({logs.begin(), logs.end()}); }

std::vector<double> logs_of(std::span<const double> values) {
  std::vector<double> logs(values.size());
  std::ranges::transform(values, logs.begin(), [](double value) { return std::log(value); });
  return logs;
}

/// A series' logarithms, with what they are judged by.
struct Judged {
  Logs logs;
  double floor = 0;
  double deviation = 0;
  double worse = 1;  ///< The sign of a change for the worse.

  /// A smaller difference between two levels is none.
  [[nodiscard]] double least() const { return std::max(floor, 2 * deviation); }
  /// No less than the floor, for rules that would make too much of a series that repeats exactly.
  [[nodiscard]] double noise() const { return std::max(floor, deviation); }
};

Judged judged_by(Logs logs, StepRule rule) {
  const double floor = std::log1p(rule.floor);
  return {.logs = logs,
          .floor = floor,
          .deviation = noise_of(logs, floor / 10).deviation,
          .worse = rule.lower_is_better ? 1.0 : -1.0};
}

/// Runs at one level.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  double level = 0;
  Alarm alarm;
  std::vector<std::size_t> resumed;
  bool ends_in_a_dip = false;

  [[nodiscard]] std::size_t size() const { return end - first; }
};

Stretch stretch(Logs logs, Alarm alarm, std::size_t end) {
  return {.first = alarm.first,
          .end = end,
          .level = level_of(logs.subspan(alarm.first, end - alarm.first)),
          .alarm = alarm};
}

/// The confirmed levels. An alarm that later runs did not bear out is withdrawn.
std::vector<Stretch> stretches_of(Logs logs, const std::vector<Alarm>& alarms, double least) {
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i <= alarms.size(); ++i) {
    Stretch next = stretch(logs, i == 0 ? Alarm{} : alarms[i - 1],
                           i == alarms.size() ? logs.size() : alarms[i].first);
    for (; !stretches.empty() && std::abs(next.level - stretches.back().level) < least;
         stretches.pop_back())
      next = stretch(logs, stretches.back().alarm, next.end);
    stretches.push_back(next);
  }
  return stretches;
}

/// A small step is confirmed late, and all the runs since show better where it began.
void move_boundary(Logs logs, Stretch& old, Stretch& now) {
  constexpr std::size_t kFewestRuns = 3;
  const auto favours_new = [&](std::size_t i) {
    return std::abs(logs[i] - old.level) - std::abs(logs[i] - now.level);
  };
  double gain = 0;
  double best = 0;
  for (std::size_t i = now.alarm.first; i > old.first + kFewestRuns; --i) {
    gain += favours_new(i - 1);
    if (gain > best) std::tie(best, now.first) = std::pair(gain, i - 1);
  }
  gain = 0;
  for (std::size_t i = now.alarm.first; i + kFewestRuns < now.end; ++i) {
    gain -= favours_new(i);
    if (gain > best) std::tie(best, now.first) = std::pair(gain, i + 1);
  }
  old.end = now.first;
}

/// The stretch that `next` is to be held against. A few runs that were better than those before
/// and after them set no standard, so that is the one before any such dip.
std::size_t before_any_dip(std::span<const Stretch> earlier, const Stretch& next, double worse) {
  const auto is_better = [&](const Stretch& one, const Stretch& other) {
    return (other.level - one.level) * worse > 0;
  };
  std::size_t at = earlier.size() - 1;
  while (at > 0 && next.first - earlier[at].first <= kLongestDip && is_better(earlier[at], next) &&
         is_better(earlier[at], earlier[at - 1]))
    --at;
  return at;
}

std::vector<Stretch> without_dips(std::span<const Stretch> stretches, const Judged& series) {
  std::vector<Stretch> kept{stretches.front()};
  for (const Stretch& next : stretches.subspan(1)) {
    const std::size_t count = before_any_dip(kept, next, series.worse) + 1;
    const bool ends_a_dip = count < kept.size();
    kept.resize(count);
    Stretch& old = kept.back();
    old.ends_in_a_dip = ends_a_dip && std::abs(next.level - old.level) >= series.least();
    const bool is_back = ends_a_dip && !old.ends_in_a_dip;
    old.end = is_back ? next.end : next.first;
    if (is_back) {
      old.resumed.push_back(next.alarm.first);
    } else {
      kept.push_back(next);
    }
  }
  return kept;
}

/// By how much a slope fits the two stretches better than a step between them.
double advantage_of_slope(Logs logs, const Stretch& old, const Stretch& now) {
  const Logs both = logs.subspan(old.first, now.end - old.first);
  const std::size_t third = both.size() / 3;
  const double start = level_of(both.first(third));
  const double slope =
      (level_of(both.last(third)) - start) / static_cast<double>(both.size() - third);
  double advantage = 0;
  for (std::size_t i = 0; i < both.size(); ++i) {
    const double on_line =
        start + (slope * (static_cast<double>(i) - (static_cast<double>(third - 1) / 2)));
    const double on_step = old.first + i < now.first ? old.level : now.level;
    advantage += std::abs(both[i] - on_step) - std::abs(both[i] - on_line);
  }
  return advantage;
}

Step step_between(const Stretch& old, const Stretch& now, const Judged& series) {
  // A step of ten deviations is placed exactly, and one of two within a dozen runs.
  constexpr double kRunsOfDoubt = 48;
  const double sharpness = std::max(2.0, std::abs(now.level - old.level) / series.deviation);
  return {.last_before = now.first - 1,
          .first = now.first,
          .doubt = static_cast<std::size_t>(std::lround(kRunsOfDoubt / (sharpness * sharpness))),
          .alarm = now.alarm,
          .resumed = now.resumed,
          .before = std::exp(old.level),
          .initial = std::exp(now.level),
          .after = std::exp(now.level),
          .latest = std::exp(now.level)};
}

/// Two steps a run or two apart show as one, whose commit range must hold both.
std::size_t last_at_level(const Stretch& old, const Stretch& now, const Judged& series) {
  const double far = std::copysign(4 * series.noise(), now.level - old.level);
  std::size_t last = now.first - 1;
  while (!old.ends_in_a_dip && last > old.first && (series.logs[last] - old.level) / far > 1)
    --last;
  return last;
}

/// Leaves of a step what none of the later levels has taken back.
void take_back(Step& step, std::span<const double> later_levels, const Judged& series) {
  const double size = std::log(step.initial / step.before);
  double left = 1;
  for (const double level : later_levels)
    left = std::min(left, (level - std::log(step.before)) / size);
  step.undone = left < 1 && left * std::abs(size) < series.least();
  step.after = step.undone || left == 1 ? step.initial : step.before * std::exp(left * size);
  if (!later_levels.empty()) step.latest = std::exp(later_levels.back());
}

std::vector<Step> confirmed_steps(std::span<const Stretch> stretches, const Judged& series) {
  // A long drift raises one alarm after another, and is one change unless a clear step ends it.
  constexpr double kClearDeviations = 6;
  std::vector<double> levels(stretches.size());
  std::ranges::transform(stretches, levels.begin(), &Stretch::level);
  std::vector<Step> steps;
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    const Stretch& old = stretches[i - 1];
    const Stretch& now = stretches[i];
    Step step = step_between(old, now, series);
    step.confirmed = true;
    const bool goes_on = !steps.empty() && steps.back().gradual &&
                         (step.after > step.before) == (steps.back().after > steps.back().before);
    step.gradual = advantage_of_slope(series.logs, old, now) >
                   (goes_on ? -kClearDeviations * series.noise() : 0);
    step.last_before = step.gradual ? old.first : last_at_level(old, now, series);
    if (!step.gradual || !goes_on) steps.push_back(step);
    Step& whole = steps.back();
    whole.initial = whole.latest = step.initial;
    take_back(whole, std::span(levels).subspan(i + 1), series);
    // The last runs count as part of the stay, even if they are suspected of a step of their own.
    const Logs so_far = i + 1 < stretches.size() ? series.logs.first(now.end) : series.logs;
    whole.flips = flips_between(so_far, so_far.size() - now.first, std::log(whole.before),
                                now.level, series.deviation);
  }
  return steps;
}

/// The last of the values, as far back as they are at one level.
std::span<const double> at_last_level(std::span<const double> values, StepRule rule,
                                      std::size_t most) {
  values = values.last(std::min(values.size(), 2 * most));
  Watch watch;
  std::size_t first = values.size() - std::min(values.size(), most);
  for (const Step& step : find_steps(values, rule, watch)) {
    if (step.confirmed) first = std::max(first, step.first);
  }
  return values.subspan(first);
}

}  // namespace

std::vector<Step> find_steps(std::span<const double> values, StepRule rule, Watch& watch) {
  if (values.size() < kMinHistory) return {};
  const std::vector<double> all = logs_of(values);
  watch_series(all, std::log1p(rule.floor), watch);
  if (watch.alarms.empty() && !watch.suspect) return {};
  const Judged series = judged_by(all, rule);
  const Logs settled = Logs(all).first(watch.suspect.value_or(all.size()));
  std::vector<Stretch> stretches = stretches_of(settled, watch.alarms, series.floor);
  for (std::size_t i = 1; i < stretches.size(); ++i)
    move_boundary(settled, stretches[i - 1], stretches[i]);
  stretches = without_dips(stretches, series);

  std::vector<Step> steps = confirmed_steps(stretches, series);
  if (watch.suspect) {
    const Stretch latest = stretch(all, {.first = *watch.suspect, .last = all.size()}, all.size());
    const Stretch& old = stretches[before_any_dip(stretches, latest, series.worse)];
    if (std::abs(latest.level - old.level) >=
        (&old == &stretches.back() ? series.floor : series.least()))
      steps.push_back(step_between(old, latest, series));
  }
  return steps;
}

Handover step_across(std::span<const double> old, std::span<const double> now,
                     std::span<const Step> later, StepRule rule) {
  constexpr std::size_t kMostRuns = 20;
  // These are medians, and the noise of a short history is in doubt.
  const double standard_errors = 4.5 * (1 + (4 / static_cast<double>(old.size())));
  std::size_t count = std::min(now.size(), kMostRuns);
  std::vector<double> later_levels;
  for (const Step& step : later) {
    if (!step.confirmed) continue;
    count = std::min(count, step.first);
    later_levels.push_back(std::log(step.initial));
  }
  const std::vector<double> history = logs_of(old.last(std::min(old.size(), kNoiseWindow)));
  const std::vector<double> before = logs_of(at_last_level(old, rule, kMostRuns));
  const std::vector<double> after = logs_of(now.first(count));
  Judged series = judged_by(history, rule);
  if (after.size() >= 2 * kMinHistory)
    series.deviation = std::max(series.deviation, noise_of(after, 0).deviation);

  const Stretch from{.level = level_of(before)};
  const Stretch to{.first = 1, .level = level_of(after)};
  Step step = step_between(from, to, series);
  step.first = step.doubt = 0;
  step.alarm = {.last = 1};
  step.confirmed = now.size() >= 2;
  // One of two runs may be a spike, so the nearer counts.
  const auto [lowest, highest] = std::ranges::minmax(after);
  const double seen = after.size() > 2 ? to.level : std::clamp(from.level, lowest, highest);
  const double error = series.deviation * std::sqrt((1 / static_cast<double>(before.size())) +
                                                    (1 / static_cast<double>(after.size())));
  const bool is_clear =
      std::abs(seen - from.level) >= std::max(series.least(), standard_errors * error);
  if (is_clear) take_back(step, later_levels, series);
  return {.step = step, .is_clear = is_clear};
}

}  // namespace torchgauge
