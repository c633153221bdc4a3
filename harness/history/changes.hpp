#pragma once

#include <map>
#include <span>

#include "harness/history/shifts.hpp"

namespace torchgauge {

/// The changes in tracks, which are found again only as far as the tracks have changed.
class Watcher {
 public:
  void catch_up(std::span<const Track* const> tracks);

  // These need the track to have been caught up with.
  /// Oldest first.
  [[nodiscard]] const std::vector<Change>& changes_of(const Track& track) const {
    return tracks_.at(&track).changes;
  }
  /// Whether it has enough runs for a change to be found, or a predecessor that has.
  [[nodiscard]] bool can_judge(const Track& track) const { return tracks_.at(&track).can_judge; }

  /// Throws NotFound unless each id, or its start, names one change.
  [[nodiscard]] std::vector<const Change*> named(std::span<const std::string> ids) const;

 private:
  struct WatchedMetric {
    Watch watch;
    std::string digest;  ///< Of the values that it has seen.
  };
  struct WatchedTrack {
    std::int64_t revision = -1;
    std::int64_t revisions_alike = -1;
    std::map<std::size_t, WatchedMetric> metrics;
    std::map<std::size_t, std::vector<Step>> steps;  ///< By column, for those with values.
    std::vector<Change> changes;                     ///< Any handover comes first.
    std::ptrdiff_t handovers = 0;
    bool is_long_enough = false;
    bool can_judge = false;

    void find_own_changes(const Track& track);
    void catch_up(const Track& track);
  };

  [[nodiscard]] std::vector<const Change*> starting(const std::string& id, bool by_shifts) const;

  std::map<const Track*, WatchedTrack> tracks_;
};

}  // namespace torchgauge
