#include "harness/stats/steps.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "harness/stats/interval.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

using Logs = std::span<const double>;

double level_of(Logs logs) { return median({logs.begin(), logs.end()}); }

/// Runs at one level.
struct Stretch {
  std::size_t first = 0;
  std::size_t end = 0;
  double level = 0;
  std::size_t alarm = 0;  ///< Its first run, as that seemed when it was confirmed.
};

Stretch stretch(Logs logs, std::size_t first, std::size_t end) {
  return {.first = first,
          .end = end,
          .level = level_of(logs.subspan(first, end - first)),
          .alarm = first};
}

/// The confirmed levels. An alarm that later runs did not bear out is withdrawn.
std::vector<Stretch> stretches_of(Logs logs, const std::vector<Alarm>& alarms, double least) {
  std::vector<Stretch> stretches;
  for (std::size_t i = 0; i <= alarms.size(); ++i) {
    Stretch next = stretch(logs, i == 0 ? 0 : alarms[i - 1].first,
                           i == alarms.size() ? logs.size() : alarms[i].first);
    for (; !stretches.empty() && std::abs(next.level - stretches.back().level) < least;
         stretches.pop_back())
      next = stretch(logs, stretches.back().first, next.end);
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
  for (std::size_t i = now.alarm; i > old.first + kFewestRuns; --i) {
    gain += favours_new(i - 1);
    if (gain > best) std::tie(best, now.first) = std::pair(gain, i - 1);
  }
  gain = 0;
  for (std::size_t i = now.alarm; i + kFewestRuns < now.end; ++i) {
    gain -= favours_new(i);
    if (gain > best) std::tie(best, now.first) = std::pair(gain, i + 1);
  }
  old.end = now.first;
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

Step step_between(const Stretch& old, const Stretch& now) {
  return {.last_before = now.first - 1,
          .first = now.first,
          .alarm = now.alarm,
          .before = std::exp(old.level),
          .after = std::exp(now.level),
          .latest = std::exp(now.level)};
}

/// Two steps a run or two apart show as one, whose commit range must hold both.
std::size_t last_at_level(Logs logs, const Stretch& old, const Stretch& now, double noise) {
  const double far = std::copysign(4 * noise, now.level - old.level);
  std::size_t last = now.first - 1;
  while (last > old.first && (logs[last] - old.level) / far > 1) --last;
  return last;
}

bool is_undone(const Step& step, std::span<const Stretch> later, double least) {
  const double size = std::log(step.after / step.before);
  return std::ranges::any_of(later, [&](const Stretch& other) {
    const double left = (other.level - std::log(step.before)) / size;
    return left < std::min(0.5, least / std::abs(size));
  });
}

}  // namespace

std::vector<Step> find_steps(std::span<const double> values, double floor, Watch& watch) {
  if (values.size() < kMinHistory) return {};
  std::vector<double> all(values.size());
  std::ranges::transform(values, all.begin(), [](double value) { return std::log(value); });
  watch_series(all, std::log1p(floor), watch);
  if (watch.alarms.empty() && !watch.suspect) return {};
  const Logs settled = Logs(all).first(watch.suspect.value_or(all.size()));
  std::vector<Stretch> stretches = stretches_of(settled, watch.alarms, std::log1p(floor));
  for (std::size_t i = 1; i < stretches.size(); ++i)
    move_boundary(settled, stretches[i - 1], stretches[i]);
  const double noise = noise_of(all, std::log1p(floor)).deviation;

  std::vector<Step> steps;
  for (std::size_t i = 1; i < stretches.size(); ++i) {
    Step step = step_between(stretches[i - 1], stretches[i]);
    step.confirmed = true;
    // A long drift raises one alarm after another, and is one change unless a clear step ends it.
    constexpr double kClearDeviations = 6;
    const bool goes_on = !steps.empty() && steps.back().gradual &&
                         (step.after > step.before) == (steps.back().after > steps.back().before);
    step.gradual = advantage_of_slope(settled, stretches[i - 1], stretches[i]) >
                   (goes_on ? -kClearDeviations * noise : 0);
    step.last_before = step.gradual ? stretches[i - 1].first
                                    : last_at_level(all, stretches[i - 1], stretches[i], noise);
    step.latest = std::exp(stretches.back().level);
    if (step.gradual && goes_on) {
      steps.back().after = step.after;
    } else {
      steps.push_back(step);
    }
    steps.back().undone = is_undone(steps.back(), std::span(stretches).subspan(i + 1), noise);
  }
  if (watch.suspect) {
    const Stretch latest = stretch(all, *watch.suspect, all.size());
    if (std::abs(latest.level - stretches.back().level) >= std::log1p(floor))
      steps.push_back(step_between(stretches.back(), latest));
  }
  return steps;
}

}  // namespace torchgauge
