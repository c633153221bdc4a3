#include "harness/history/gate.hpp"

#include <algorithm>
#include <set>

#include "harness/history/trunk.hpp"
#include "harness/history/twins.hpp"
#include "harness/stats/noise.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge {
namespace {

std::string watched_branch(const std::string& given, const Timeline& timeline) {
  std::set<std::string_view> branches;
  for (const RunSummary* run : timeline.runs()) branches.insert(run->info.branch);
  std::string branch = given.empty() ? certain_trunk(timeline).value_or("main") : given;
  if (!branches.empty() && !branches.contains(branch))
    throw NotFound("the branch \"{}\" has no run; {}", branch,
                   suggest(branch, {branches.begin(), branches.end()}));
  return branch;
}

std::vector<const Track*> predecessors_of(std::span<const Track* const> tracks) {
  std::set<const Track*> seen(tracks.begin(), tracks.end());
  std::vector<const Track*> found;
  for (const Track* track : tracks) {
    for (const Track* old = predecessor_of(*track); old != nullptr && seen.insert(old).second;
         old = predecessor_of(*old))
      found.push_back(old);
  }
  return found;
}

/// The track's outcome in the scope's run, or with no run all of them.
std::span<const Outcome> outcomes_in(const Scope& scope, const Track& track) {
  const std::span<const Outcome> all = track.outcomes;
  return scope.run == nullptr ? all : all.subspan(track.find(*scope.run).value_or(0), 1);
}

/// How many times the case has been timed, on any machine, without making a history.
std::size_t runs_in_vain(const Track& track) {
  std::size_t in_vain = 0;
  for (const Track* other : *track.alike) {
    std::size_t counted = 0;
    std::size_t disturbed = 0;
    for (std::size_t i = 0; i < other->outcomes.size(); ++i) {
      counted += other->has_values(i) ? 1 : 0;
      disturbed += other->outcomes[i].disturbed ? 1 : 0;
    }
    if (counted < kMinHistory) in_vain += counted + disturbed;
  }
  return in_vain;
}

/// Why no series was judged, unless they are simply new.
std::optional<std::string> obstacle_in(const Scope& scope) {
  const auto any = [&](const auto& holds) {
    return std::ranges::any_of(scope.tracks, [&](const Track* track) {
      return std::ranges::any_of(outcomes_in(scope, *track), holds);
    });
  };
  if (scope.run != nullptr ? scope.run->misdated : scope.runs == 0 && !scope.misdated.empty())
    return "a run with an impossible date is in no history";
  if (!any([](const Outcome& outcome) { return outcome.status == Status::kPass; }))
    return "no case passed";
  if (scope.runs <= kMinHistory) return std::nullopt;
  if (!any(&Outcome::counts)) return "every result that passed was disturbed";
  if (std::ranges::none_of(
          scope.tracks, [](const Track* track) { return runs_in_vain(*track) >= 2 * kMinHistory; }))
    return std::nullopt;
  return fmt::format(
      "its cases keep running, but none has {} undisturbed results on one machine; give machines "
      "of one kind the same --machine",
      kMinHistory);
}

}  // namespace

Scope scope_of(Store& store, const Timeline& timeline, const std::string& run,
               const std::string& branch) {
  const RunSummary* own = run.empty() ? nullptr : timeline.find_run(RunNames(store).id_of(run));
  Scope scope{.branch = own != nullptr ? own->info.branch : watched_branch(branch, timeline),
              .run = own};
  for (const RunSummary* one : timeline.runs()) {
    if (one->info.branch != scope.branch) continue;
    if (one->misdated) {
      scope.misdated.push_back(one->info.id);
    } else {
      ++scope.runs;
    }
  }
  if (own == nullptr) {
    scope.tracks = timeline.tracks(scope.branch);
  } else if (!own->misdated) {
    scope.tracks = timeline.tracks_of(*own);
    scope.predecessors = predecessors_of(scope.tracks);
  }
  return scope;
}

Gate gate_of(const Scope& scope, const Watcher& watcher) {
  Gate gate{.branch = scope.branch,
            .runs = scope.runs,
            .series = scope.tracks.size(),
            .misdated = scope.misdated};
  for (const Track* track : scope.tracks) {
    for (const Change& change : watcher.changes_of(*track)) gate.changes.push_back(&change);
    if (watcher.can_judge(*track) &&
        (scope.run == nullptr || track->has_values(track->find(*scope.run).value_or(0))))
      ++gate.judged;
  }
  for (const Track* track : scope.predecessors) {
    for (const Change& change : watcher.changes_of(*track)) {
      if (change.fails_gate()) gate.changes.push_back(&change);
    }
  }
  if (gate.judged == 0) gate.obstacle = obstacle_in(scope);
  std::ranges::stable_sort(gate.changes, std::greater{}, [](const Change* change) {
    const std::string& time = change->lead().first.started_at;
    return std::tuple(change->fails_gate(), time != kUnknownWord, std::string_view(time),
                      change->size());
  });
  return gate;
}

}  // namespace torchgauge
