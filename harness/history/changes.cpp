#include "harness/history/changes.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <thread>

#include "harness/base/digest.hpp"
#include "harness/history/twins.hpp"
#include "harness/stats/noise.hpp"
#include "harness/store/store.hpp"

namespace torchgauge {
namespace {

/// Grows whenever the track or a twin of it changes.
std::int64_t revisions_of(const std::vector<const Track*>& alike) {
  std::int64_t sum = 0;
  for (const Track* track : alike) sum += track->revision;
  return sum;
}

}  // namespace

void Watcher::WatchedTrack::find_own_changes(const Track& track) {
  std::vector<PlacedShift> shifts;
  steps.clear();
  is_long_enough = false;
  for (std::size_t column = 0; column < kHistoryMetrics.size(); ++column) {
    const Points points = track.points(column);
    if (points.values.empty()) continue;
    if (points.values.size() >= kMinHistory) is_long_enough = true;
    const auto digest_of_first = [&](std::size_t count) {
      return digest(
          std::as_bytes(std::span(points.values).first(std::min(count, points.values.size()))));
    };
    WatchedMetric& own = metrics[column];
    // A run may arrive after later ones.
    if (own.digest != digest_of_first(own.watch.seen)) own.watch = {};
    const Metric& metric = kHistoryMetrics[column];
    steps[column] = find_steps(points.values, rule_of(metric), own.watch);
    for (const Step& step : steps[column]) shifts.push_back(shift_of(track, metric, points, step));
    own.digest = digest_of_first(own.watch.seen);
  }
  changes = changes_from(track, std::move(shifts));
  handovers = 0;
  revision = track.revision;
}

void Watcher::WatchedTrack::catch_up(const Track& track) {
  if (revision != track.revision) find_own_changes(track);
  const std::vector<Change> handover = handover_to(track, steps);
  changes.erase(changes.begin(), changes.begin() + handovers);
  changes.insert(changes.begin(), handover.begin(), handover.end());
  handovers = std::ssize(handover);
  can_judge = is_long_enough || handovers > 0;
  revisions_alike = revisions_of(*track.alike);
}

void Watcher::catch_up(std::span<const Track* const> tracks) {
  std::vector<std::pair<const Track*, WatchedTrack*>> behind;
  for (const Track* track : tracks) {
    WatchedTrack& watched = tracks_[track];
    if (watched.revisions_alike != revisions_of(*track->alike))
      behind.emplace_back(track, &watched);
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

std::vector<const Change*> Watcher::starting(const std::string& id, bool by_shifts) const {
  constexpr std::size_t kShortestId = 4;
  const auto fits = [&](const std::string& whole) {
    return id.size() >= kShortestId && whole.starts_with(id);
  };
  std::vector<const Change*> found;
  for (const auto& [track, watched] : tracks_) {
    if (track->outcomes.empty()) continue;  // Its runs were removed.
    for (const Change& change : watched.changes) {
      if (by_shifts ? std::ranges::any_of(change.shifts, fits, &Shift::id) : fits(change.id))
        found.push_back(&change);
    }
  }
  return found;
}

std::vector<const Change*> Watcher::named(std::span<const std::string> ids) const {
  std::vector<const Change*> changes;
  for (const std::string& id : ids) {
    std::vector<const Change*> found = starting(lower_case(id), /*by_shifts=*/false);
    if (found.empty()) found = starting(lower_case(id), /*by_shifts=*/true);
    if (found.size() != 1) {
      throw NotFound(
          "\"{}\" is the id of {}; `torchgauge regressions` lists them. Nothing was accepted or "
          "withdrawn",
          id, found.empty() ? "no change" : "several changes");
    }
    if (std::ranges::count(changes, found.front()) == 0) changes.push_back(found.front());
  }
  return changes;
}

}  // namespace torchgauge
