#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "harness/store/store.hpp"
#include "harness/store/track.hpp"

namespace torchgauge {

/// A store's runs, and the statuses and watched values of its series, held in memory. That is about
/// 80 bytes for each result.
class Timeline {
 public:
  Timeline() = default;
  explicit Timeline(Store& store) { catch_up(store); }
  // What it hands out points into it.
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  [[nodiscard]] const StoreState& state() const { return state_; }
  /// False too once the date of a run that was in the future has come.
  [[nodiscard]] bool is_up_to_date(const StoreState& state) const;
  /// Reads the runs that have changed since the last time, when the store must have been in
  /// `state`.
  void catch_up(Store& store);

  /// Oldest first, with those that are misdated.
  [[nodiscard]] const std::vector<const RunSummary*>& runs() const { return order_; }
  [[nodiscard]] const RunSummary* find_run(const std::string& id) const;

  [[nodiscard]] std::shared_ptr<const SeriesNames> names() const { return names_; }
  /// Those of all branches, or of one.
  [[nodiscard]] std::vector<const Track*> tracks(
      const std::optional<std::string>& branch = std::nullopt) const;
  [[nodiscard]] std::vector<const Track*> tracks_of(const RunSummary& run) const;
  [[nodiscard]] const Track* find_track(const std::string& branch, const std::string& machine,
                                        const Series& series) const;

 private:
  struct HeldRun {
    RunSummary summary;
    std::vector<Track*> tracks;
    std::int64_t commit_since = 0;  ///< The key of the run at `commit_rank`.
  };
  struct HeldTrack {
    Track track;
    std::string work;           ///< A digest of what its backend does.
    std::string baseline_work;  ///< The same for its baseline, or empty if that is not watched.
    std::int64_t ordered = 0;   ///< The revision that `Track::order` is of.
  };
  struct Branch {
    std::map<std::int64_t, HeldTrack> tracks;  ///< By the series' key.
    std::map<std::string, std::map<Series, const Track*>> by_machine;
    std::map<Series, std::vector<const Track*>> on_any_hardware;
  };

  HeldTrack& track_for(Database& database, const std::string& branch, std::int64_t series);
  static void clear(HeldRun& run);
  void drop_removed_runs(Database& database);
  void order_by_commits();
  void read_results(Database& database, HeldRun& run);
  void add_awaited(HeldRun& run);
  void read_acceptances(Database& database);

  StoreState state_;
  std::unordered_map<std::string, HeldRun> runs_;
  std::vector<const RunSummary*> order_;
  std::optional<std::string> next_due_;  ///< The first date that is still in the future.
  std::map<std::string, Branch> branches_;
  std::shared_ptr<SeriesNames> names_ = std::make_shared<SeriesNames>();
};

}  // namespace torchgauge
