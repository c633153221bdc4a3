#include "harness/history/shifts.hpp"

#include <algorithm>
#include <cmath>

#include "harness/base/digest.hpp"
#include "harness/base/json.hpp"
#include "harness/history/twins.hpp"

namespace torchgauge {
namespace {

using Shifts = std::vector<PlacedShift>;

/// A step's first run settles as runs come in, so a note need not name it exactly.
bool is_about(const Acceptance& note, const Shift& shift, const Points& points,
              std::size_t anchor) {
  constexpr std::size_t kMaxRunsApart = 2;
  const auto from = std::span(points.runs).subspan(anchor - std::min(anchor, kMaxRunsApart));
  const auto near = from.first(std::min(from.size(), (2 * kMaxRunsApart) + 1));
  return note.metric == shift.metric.name && (note.ratio > 1) == (shift.ratio() > 1) &&
         std::ranges::any_of(near, [&](const RunSummary* run) { return run->info.id == note.run; });
}

bool has_outgrown(const Shift& shift, const Acceptance& note) {
  const double accepted = std::abs(std::log(note.ratio));
  // A later step may be taken for more of a drift, which so has little room to grow.
  const double growth = shift.metric.floor + (shift.gradual ? shift.metric.floor : accepted / 2);
  return shift.size() > accepted + growth;
}

bool is_an_error(const Metric& metric) { return metric.unit == kLogitError.unit; }

/// Whether one metric's moving makes the other move.
bool are_coupled(const Metric& one, const Metric& other) {
  const auto kind = [](const Metric& metric) {
    if (is_a_speed(metric) || metric.name == kEnergy.name) return std::pair(false, kLatency.unit);
    return std::pair(metric.name.find("compile_") != std::string_view::npos, metric.unit);
  };
  return kind(one) == kind(other);
}

bool began_together(const PlacedShift& one, const PlacedShift& other) {
  // A drift has no one first run.
  if (one.shift.gradual && other.shift.gradual)
    return precedes(one.run_before, other.first_run) && precedes(other.run_before, one.first_run);
  return one.earliest <= other.latest && other.earliest <= one.latest;
}

bool may_join(const Shifts& group, const PlacedShift& next) {
  const PlacedShift& first = group.front();
  return first.shift.direction == next.shift.direction &&
         is_an_error(first.shift.metric) == is_an_error(next.shift.metric) &&
         began_together(first, next) && std::ranges::none_of(group, [&](const PlacedShift& one) {
           return one.shift.metric.name == next.shift.metric.name;
         });
}

/// A speedup rises when its baseline slows, and falls when that gets faster. The better half of
/// such a pair is no news of its own.
bool mirrors(const Shifts& better, const Shifts& worse) {
  const auto is_in_pair = [](const PlacedShift& one) {
    return one.shift.metric.name == kSpeedup.name || one.shift.metric.name == kBaselineLatency.name;
  };
  const PlacedShift& only = better.front();
  return better.size() == 1 && only.shift.direction == Direction::kImprovement &&
         is_in_pair(only) && std::ranges::any_of(worse, [&](const PlacedShift& one) {
           return one.shift.direction == Direction::kRegression && is_in_pair(one) &&
                  one.shift.metric.name != only.shift.metric.name && began_together(one, only);
         });
}

/// A noisier metric shows the same slowdown some nights after it was accepted. One that measures
/// something else, or surely began later, is not excused.
void share_acceptances(Shifts& shifts) {
  for (PlacedShift& late : shifts) {
    const auto noted = std::ranges::find_if(shifts, [&](const PlacedShift& one) {
      return one.has_note && one.shift.acceptance && late.earliest <= one.place &&
             one.shift.direction == late.shift.direction &&
             are_coupled(one.shift.metric, late.shift.metric);
    });
    if (!late.has_note && noted != shifts.end()) late.shift.acceptance = noted->shift.acceptance;
  }
}

/// The latency says most, and then the order of tables holds.
std::size_t precedence(const Metric& metric) {
  if (metric.name == kLatency.name) return 0;
  return 1 + find_column(metric.name).value_or(0);
}

Change change_from(const Track& track, Shifts shifts) {
  // Metrics that join later do not change the id, nor does accepting it.
  const auto namer = std::ranges::min_element(shifts, {}, [](const PlacedShift& one) {
    return std::tuple(!one.has_note, one.shift.direction, one.confirmed_at,
                      precedence(one.shift.metric));
  });
  Change change{.id = namer->shift.id, .track = &track};
  std::ranges::sort(shifts, {}, [](const PlacedShift& one) {
    const Shift& shift = one.shift;
    return std::tuple(!shift.is_unsettled(), shift.direction, !shift.confirmed,
                      shift.recovered || shift.flips, precedence(shift.metric));
  });
  const PlacedShift& lead = shifts.front();
  change.standing = standing_of(lead.shift);
  change.hardware = hardware_changes(track, *lead.run_before, track, *lead.first_run);
  for (PlacedShift& one : shifts) change.shifts.push_back(std::move(one.shift));
  return change;
}

}  // namespace

bool is_a_speed(const Metric& metric) {
  return metric.unit == kLatency.unit || metric.unit == kTokenRate.unit ||
         metric.name == kSpeedup.name;
}

PlacedShift shift_of(const Track& track, const Metric& metric, const Points& points,
                     const Step& step) {
  const std::size_t last = points.runs.size() - 1;
  const std::size_t sure = step.gradual ? step.first : std::min(step.first, step.last_before + 1);
  const std::size_t earliest = sure - std::min(sure, step.doubt);
  PlacedShift placed{
      .shift = {.metric = metric,
                .last_before = RunMark::of(points.runs[step.last_before]->info),
                .first = RunMark::of(points.runs[step.first]->info),
                .anchor = points.runs[step.alarm.first]->info.id,
                .before = step.before,
                .initial = step.initial,
                .after = step.after,
                .latest = step.latest,
                .direction = metric.worsens(step.after / step.before) ? Direction::kRegression
                                                                      : Direction::kImprovement,
                .confirmed = step.confirmed,
                .gradual = step.gradual,
                .recovered = step.undone,
                .flips = step.flips},
      .run_before = points.runs[step.last_before],
      .first_run = points.runs[step.first],
      .place = points.places[step.first],
      .earliest = earliest == 0 ? 0 : points.places[earliest - 1] + 1,
      .latest = points.places[std::min(last, step.first + step.doubt)],
      .confirmed_at =
          step.confirmed ? points.places[std::min(last, step.alarm.last)] : track.outcomes.size()};
  Shift& shift = placed.shift;
  // A slowdown that was reverted for a few runs may have been accepted when it came back.
  std::vector<std::size_t> anchors{step.alarm.first};
  anchors.insert(anchors.end(), step.resumed.begin(), step.resumed.end());
  for (const std::size_t anchor : anchors) {
    for (const Acceptance& note : track.acceptances) {
      if (!is_about(note, shift, points, anchor)) continue;
      shift.anchor = points.runs[anchor]->info.id;
      placed.has_note = true;
      if (!has_outgrown(shift, note)) shift.acceptance = note;
    }
  }
  shift.id = digest(dump_json({track.id, metric.name, shift.anchor})).substr(0, 10);
  return placed;
}

std::vector<Change> one_change_from(const Track& track, Shifts shifts) {
  share_acceptances(shifts);
  // What was accepted stays so, and the rest is a change of its own.
  const auto rest = std::ranges::stable_partition(
      shifts, [](const PlacedShift& one) { return !one.shift.is_unsettled(); });
  const auto is_accepted = [](const PlacedShift& one) { return one.shift.acceptance.has_value(); };
  if (rest.empty() || std::ranges::none_of(shifts, is_accepted))
    return {change_from(track, std::move(shifts))};
  return {change_from(track, {shifts.begin(), rest.begin()}),
          change_from(track, {rest.begin(), rest.end()})};
}

std::vector<Change> changes_from(const Track& track, Shifts shifts) {
  // Those that are placed most exactly start the groups.
  std::ranges::stable_sort(shifts, {}, [](const PlacedShift& one) {
    return std::pair(!one.shift.confirmed, one.latest - one.earliest);
  });
  std::vector<Shifts> groups;
  for (PlacedShift& next : shifts) {
    const auto group =
        std::ranges::find_if(groups, [&](const Shifts& one) { return may_join(one, next); });
    (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(next));
  }
  for (Shifts& better : groups) {
    const auto worse =
        std::ranges::find_if(groups, [&](const Shifts& one) { return mirrors(better, one); });
    if (worse != groups.end()) worse->push_back(std::exchange(better, {}).front());
  }
  std::erase_if(groups, [](const Shifts& group) { return group.empty(); });
  std::ranges::stable_sort(groups, {}, [](const Shifts& group) { return group.front().place; });
  std::vector<Change> changes;
  for (Shifts& group : groups)
    std::ranges::move(one_change_from(track, std::move(group)), std::back_inserter(changes));
  return changes;
}

}  // namespace torchgauge
