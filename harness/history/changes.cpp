#include "harness/history/changes.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <set>
#include <thread>

#include "harness/base/digest.hpp"
#include "harness/stats/steps.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge {
namespace {

/// A change's first run and its size settle as runs come in, so a note need not name them exactly.
/// But it must not excuse a later change, or one that has grown.
bool covers(const Acceptance& note, const Change& change, const Points& points,
            std::size_t anchor) {
  constexpr std::size_t kMaxRunsApart = 2;
  const double accepted = std::abs(std::log(note.ratio));
  // A later step may be taken for more of a drift, which so has little room to grow.
  const double growth = change.metric.floor + (change.gradual ? change.metric.floor : accepted / 2);
  const auto from = std::span(points.runs).subspan(anchor - std::min(anchor, kMaxRunsApart));
  const auto near = from.first(std::min(from.size(), (2 * kMaxRunsApart) + 1));
  return note.metric == change.metric.name && (note.ratio > 1) == (change.ratio() > 1) &&
         std::ranges::any_of(near,
                             [&](const RunSummary* run) { return run->info.id == note.run; }) &&
         change.size() <= accepted + growth;
}

Change change_of(const Track& track, const Metric& metric, const Points& points, const Step& step) {
  Change change{.track = &track,
                .metric = metric,
                .last_before = RunMark::of(points.runs[step.last_before]->info),
                .first = RunMark::of(points.runs[step.first]->info),
                .anchor = points.runs[step.alarm]->info.id,
                .before = step.before,
                .after = step.after,
                .latest = step.latest,
                .confirmed = step.confirmed,
                .gradual = step.gradual,
                .recovered = step.undone};
  change.id = digest(dump_json({track.id, metric.name, change.anchor})).substr(0, 10);
  for (const Acceptance& note : track.acceptances) {
    if (covers(note, change, points, step.alarm)) change.acceptance = note;
  }
  return change;
}

std::string watched_branch(const std::string& given, const Timeline& timeline) {
  std::set<std::string_view> branches;
  for (const RunSummary* run : timeline.runs()) branches.insert(run->info.branch);
  if (given.empty() && branches.size() == 1) return std::string(*branches.begin());
  std::string branch = given.empty() ? "main" : given;
  if (!branches.empty() && !branches.contains(branch))
    throw NotFound("the branch \"{}\" has no run; {}", branch,
                   suggest(branch, {branches.begin(), branches.end()}));
  return branch;
}

}  // namespace

void Watcher::WatchedTrack::catch_up(const Track& track) {
  changes.clear();
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    const Points points = track.points(metric);
    if (points.values.empty()) continue;
    const auto digest_of_first = [&](std::size_t count) {
      return digest(
          std::as_bytes(std::span(points.values).first(std::min(count, points.values.size()))));
    };
    WatchedMetric& own = metrics[metric];
    // A run may arrive after later ones.
    if (own.digest != digest_of_first(own.watch.seen)) own.watch = {};
    for (const Step& step : find_steps(points.values, kMetrics[metric].floor, own.watch))
      changes.push_back(change_of(track, kMetrics[metric], points, step));
    own.digest = digest_of_first(own.watch.seen);
  }
  revision = track.revision;
}

void Watcher::catch_up(std::span<const Track* const> tracks) {
  std::vector<std::pair<const Track*, WatchedTrack*>> behind;
  for (const Track* track : tracks) {
    WatchedTrack& watched = tracks_[track];
    if (watched.revision != track->revision) behind.emplace_back(track, &watched);
  }
  std::atomic<std::size_t> taken = 0;
  const auto work = [&] {
    for (std::size_t i = taken++; i < behind.size(); i = taken++)
      behind[i].second->catch_up(*behind[i].first);
  };
  std::vector<std::future<void>> helpers(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  for (std::future<void>& helper : helpers) helper = std::async(std::launch::async, work);
  for (std::future<void>& helper : helpers) helper.get();
}

std::vector<const Change*> Watcher::changes_of(std::span<const Track* const> tracks) const {
  std::vector<const Change*> changes;
  for (const Track* track : tracks) {
    for (const Change& change : changes_of(*track)) changes.push_back(&change);
  }
  std::ranges::stable_sort(changes, std::greater{}, [](const Change* change) {
    const std::string& time = change->first.started_at;
    return std::tuple(change->fails_gate(), time != kUnknownWord, std::string_view(time),
                      change->size());
  });
  return changes;
}

std::vector<const Change*> Watcher::named(std::span<const std::string> ids) const {
  constexpr std::size_t kShortestId = 4;
  std::vector<const Change*> found;
  for (const std::string& id : ids) {
    const std::string start = lower_case(id);
    const std::size_t before = found.size();
    for (const auto& [track, watched] : tracks_) {
      for (const Change& change : watched.changes) {
        if (start.size() >= kShortestId && change.id.starts_with(start)) found.push_back(&change);
      }
    }
    if (found.size() == before + 1) continue;
    throw NotFound(
        "\"{}\" is the id of {}; `torchgauge regressions` lists them. Nothing was accepted", id,
        found.size() == before ? "no change" : "several changes");
  }
  return found;
}

Scope scope_of(Store& store, const Timeline& timeline, const std::string& run,
               const std::string& branch) {
  const RunSummary* own = run.empty() ? nullptr : timeline.find_run(RunNames(store).id_of(run));
  Scope scope{.branch = own != nullptr ? own->info.branch : watched_branch(branch, timeline)};
  scope.runs = std::ranges::count_if(
      timeline.runs(), [&](const RunSummary* one) { return one->info.branch == scope.branch; });
  scope.tracks = own != nullptr ? timeline.tracks_of(*own) : timeline.tracks(scope.branch);
  return scope;
}

}  // namespace torchgauge
