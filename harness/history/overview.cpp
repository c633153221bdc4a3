#include "harness/history/overview.hpp"

#include <algorithm>
#include <cmath>

#include "harness/base/dates.hpp"
#include "harness/history/cadence.hpp"
#include "harness/history/trunk.hpp"

namespace torchgauge {
namespace {

using Runs = std::vector<const RunSummary*>;

/// A case of a run that is going on is not yet missing. After a day, its runner must have died.
std::span<const Outcome> settled_outcomes(const Track& track, double now) {
  const auto is_awaited = [&](const Outcome& outcome) {
    return !outcome.status && outcome.run->info.state == RunState::kRunning &&
           now - time_of(outcome.run) < kSecondsInDay;
  };
  std::span<const Outcome> outcomes = track.outcomes;
  while (!outcomes.empty() && is_awaited(outcomes.back()))
    outcomes = outcomes.first(outcomes.size() - 1);
  return outcomes;
}

/// Without the last runs, if they went back to old commits.
std::span<const Outcome> up_to_the_tip(const Track& track, std::span<const Outcome> outcomes) {
  return outcomes.first(std::min(outcomes.size(), track.at(track.outcomes.size() - 1) + 1));
}

std::optional<NewFailure> failure_of(const Track& track, std::span<const Outcome> outcomes) {
  const auto fails = [](const Outcome& outcome) {
    return outcome.tally().newly_failing + outcome.tally().missing > 0;
  };
  std::size_t first = outcomes.size();
  while (first > 0 && fails(outcomes[first - 1])) --first;
  if (first == outcomes.size()) return std::nullopt;
  return NewFailure{.track = &track,
                    .first = &outcomes[first],
                    .last = &outcomes.back(),
                    .previous = first == 0 ? nullptr : outcomes[first - 1].run,
                    .runs = static_cast<int>(outcomes.size() - first)};
}

/// Adds up a group's series at each tick.
class GroupSums {
 public:
  explicit GroupSums(const Runs& ticks) : ticks_(ticks), tallies_(ticks.size()) {
    for (std::vector<double>& sums : logs_) sums.resize(ticks.size());
  }

  void add_overdue() { ++group_.overdue; }

  void add(const Track& track, std::span<const Outcome> outcomes) {
    std::vector<std::size_t> counts;  // Of its outcomes up to each tick.
    for (const RunSummary* tick : ticks_) {
      const std::size_t count =
          std::ranges::upper_bound(outcomes, tick, precedes, &Outcome::run) - outcomes.begin();
      if (count > 0) tallies_[counts.size()] += outcomes[count - 1].tally();
      counts.push_back(count);
    }
    if (outcomes.back().status != Status::kPass) return;
    for (std::size_t i = 0; i < kOverviewMetrics.size(); ++i)
      add_values(track.values.at(find_metric(kOverviewMetrics[i].name).value_or(0)), counts, i);
  }

  Group finish() {
    group_.tally = tallies_.back();
    for (const Tally& tally : tallies_) {
      const int cases = tally.passed + tally.known_failing + tally.newly_failing + tally.missing;
      group_.pass_rate.cases = cases;
      group_.pass_rate.values.push_back(
          cases == 0 ? std::nullopt : std::optional(static_cast<double>(tally.passed) / cases));
    }
    for (std::size_t i = 0; i < logs_.size(); ++i) {
      Trend& mean = group_.means[i];
      for (const double sum : logs_[i])
        mean.values.push_back(mean.cases == 0 ? std::nullopt
                                              : std::optional(std::exp(sum / mean.cases)));
    }
    return group_;
  }

 private:
  /// A series counts at every tick, with its last value by then or else its first, so that a mean
  /// moves only when its series do.
  void add_values(std::span<const double> values, std::span<const std::size_t> counts,
                  std::size_t mean) {
    const auto is_measured = [](double value) { return value > 0; };
    if (values.empty()) return;
    const std::size_t start = std::max<std::size_t>(counts.front(), 1) - 1;
    const auto recent = values.first(counts.back()).subspan(start);
    const auto first = std::ranges::find_if(recent, is_measured);
    if (first == recent.end()) return;
    ++group_.means[mean].cases;
    double value = *first;
    for (std::size_t tick = 0, next = start; tick < counts.size(); ++tick) {
      for (; next < counts[tick]; ++next) value = is_measured(values[next]) ? values[next] : value;
      logs_[mean][tick] += std::log(value);
    }
  }

  const Runs& ticks_;
  Group group_;
  std::vector<Tally> tallies_;
  std::array<std::vector<double>, kOverviewMetrics.size()> logs_;
};

Runs ticks_among(const Runs& runs, double start) {
  constexpr std::size_t kMaxTicks = 30;
  const std::span recent(std::ranges::lower_bound(runs, start, {}, time_of), runs.end());
  const std::size_t count = std::min(recent.size(), kMaxTicks);
  Runs ticks;
  for (std::size_t i = 0; i < count; ++i)
    ticks.push_back(recent[count == 1 ? 0 : i * (recent.size() - 1) / (count - 1)]);
  return ticks;
}

void list_improvements(const std::vector<Change>& changes, double start, Overview& overview) {
  for (const Change& change : changes) {
    if (change.standing == Standing::kImproved && !change.lead().recovered &&
        seconds_at(change.lead().first.started_at).value_or(0) >= start)
      overview.improvements.push_back(&change);
  }
}

std::vector<MachineReport> report_on(const std::map<std::string, Runs>& machines, double now) {
  std::vector<MachineReport> reports;
  for (const auto& [name, runs] : machines) {
    const Cadence cadence(runs);
    reports.push_back({.name = name,
                       .last = runs.back(),
                       .usual_gap_s = cadence.gap(),
                       .silent = cadence.is_overdue(now)});
  }
  std::ranges::stable_sort(reports, std::greater{}, &MachineReport::silent);
  return reports;
}

/// Each machine's last runs, with those of which it ran only a shard.
std::map<std::string, Runs> runs_by_machine(std::span<const Track* const> tracks) {
  std::map<std::string, Runs> machines;
  for (const Track* track : tracks) {
    Runs& runs = machines[track->machine];
    const std::span<const Outcome> outcomes = track->outcomes;
    for (const Outcome& outcome : outcomes.last(std::min<std::size_t>(outcomes.size(), 30)))
      runs.push_back(outcome.run);
  }
  for (auto& [name, runs] : machines) {
    std::ranges::sort(runs);
    runs.erase(std::ranges::unique(runs).begin(), runs.end());
    std::ranges::sort(runs, precedes);
  }
  return machines;
}

/// Work on a branch ends, and that is no news of a machine that goes on with others.
void excuse_those_at_work(const Timeline& timeline, double now,
                          std::vector<MachineReport>& reports) {
  if (std::ranges::none_of(reports, &MachineReport::silent)) return;
  const std::map<std::string, Runs> everywhere = runs_by_machine(timeline.tracks());
  for (MachineReport& report : reports)
    report.silent = report.silent && Cadence(everywhere.at(report.name)).is_overdue(now);
  std::ranges::stable_sort(reports, std::greater{}, &MachineReport::silent);
}

}  // namespace

Overview overview_of(const Timeline& timeline, const Watcher& watcher, const Scope& scope,
                     double days, double now) {
  Runs runs = timeline.runs();
  std::erase_if(runs, [&](const RunSummary* run) {
    return run->info.branch != scope.branch || run->misdated;
  });
  if (runs.empty()) return {.gate = gate_of(scope, watcher)};
  const double newest = time_of(runs.back());
  const double start = newest - (days * kSecondsInDay);
  constexpr double kRetiredAfter = 180 * kSecondsInDay;
  std::map<std::string, Runs> machines = runs_by_machine(scope.tracks);
  std::erase_if(machines, [&](const auto& machine) {
    return time_of(machine.second.back()) < std::min(start, newest - kRetiredAfter);
  });
  Overview overview{.gate = gate_of(scope, watcher),
                    .ticks = ticks_among(runs, start),
                    .machines = report_on(machines, now)};
  if (scope.branch != likely_trunk(timeline))
    excuse_those_at_work(timeline, now, overview.machines);
  for (const Change* change : overview.gate.changes) {
    if (change->fails_gate()) overview.regressions.push_back(change);
    if (change->standing == Standing::kSuspected) overview.suspected.push_back(change);
  }

  std::map<std::tuple<Device, std::string, std::string>, GroupSums> groups;
  for (const Track* track : scope.tracks) {
    const std::span<const Outcome> outcomes = settled_outcomes(*track, now);
    if (outcomes.empty() || time_of(outcomes.back().run) < start) continue;
    const Series& series = track->series;
    GroupSums& group =
        groups.try_emplace({series.device, series.backend, series.baseline}, overview.ticks)
            .first->second;
    if (Cadence::of(outcomes).is_overdue(newest)) {
      group.add_overdue();
      continue;
    }
    const std::span<const Outcome> current = up_to_the_tip(*track, outcomes);
    group.add(*track, current);
    list_improvements(watcher.changes_of(*track), start, overview);
    const auto failure = failure_of(*track, current);
    if (failure && time_of(failure->first->run) >= start) overview.failures.push_back(*failure);
  }

  for (auto& [key, sums] : groups) {
    Group& group = overview.groups.emplace_back(sums.finish());
    std::tie(group.device, group.backend, group.baseline) = key;
  }
  std::ranges::stable_sort(overview.failures, [](const NewFailure& one, const NewFailure& other) {
    return precedes(other.first->run, one.first->run);
  });
  for (auto* changes : {&overview.regressions, &overview.suspected, &overview.improvements})
    std::ranges::stable_sort(*changes, std::greater{}, &Change::size);
  return overview;
}

}  // namespace torchgauge
