#include "harness/store/timeline.hpp"

#include <algorithm>
#include <unordered_set>

#include "harness/results/run_dates.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/commit_order.hpp"

namespace torchgauge {
namespace {

using Values = std::array<double, kHistoryMetrics.size()>;

std::ptrdiff_t place_of(const RunSummary& run, const Track& track) {
  const std::vector<Outcome>& outcomes = track.outcomes;
  if (outcomes.empty() || precedes(outcomes.back().run, &run)) return std::ssize(outcomes);
  return std::ranges::lower_bound(outcomes, &run, precedes, &Outcome::run) - outcomes.begin();
}

void add_outcome(Track& track, const Outcome& outcome, const Values& values) {
  const std::ptrdiff_t place = place_of(*outcome.run, track);
  for (std::size_t metric = 0; metric < values.size(); ++metric) {
    std::vector<double>& column = track.values[metric];
    if (column.empty() && values[metric] == 0) continue;
    column.resize(track.outcomes.size());
    column.insert(column.begin() + place, values[metric]);
  }
  track.outcomes.insert(track.outcomes.begin() + place, outcome);
  ++track.revision;
}

void remove_outcome(Track& track, const RunSummary& run) {
  const std::ptrdiff_t place = place_of(run, track);
  for (std::vector<double>& column : track.values) {
    if (!column.empty()) column.erase(column.begin() + place);
  }
  track.outcomes.erase(track.outcomes.begin() + place);
  ++track.revision;
}

Values watched_values(Database& database, std::int64_t result, std::optional<CompileCache> cache) {
  Values all{};
  for (Statement row = database.query("SELECT name, value FROM metrics WHERE result = ?", result);
       row.next();) {
    if (const auto metric = find_metric(row.view(0))) all[*metric] = row.real(1);
  }
  Values watched{};
  const auto has = [&](std::string_view name) { return all.at(find_metric(name).value_or(0)) > 0; };
  for (std::size_t metric = 0; metric < kMetrics.size(); ++metric) {
    if (all[metric] > 0 && is_comparable(kMetrics[metric], cache, has))
      watched[metric] = all[metric];
  }
  constexpr std::size_t kLatencyColumn = find_metric(kLatency.name).value_or(0);
  constexpr std::size_t kSpeedupColumn = find_metric(kSpeedup.name).value_or(0);
  watched[kBaselineColumn] = watched[kLatencyColumn] * watched[kSpeedupColumn];
  return watched;
}

/// The same for a backend's own result as for its part as another's baseline.
std::string work_of(const Track& track, bool of_baseline) {
  Series series = track.series;
  if (of_baseline) {
    series.backend = series.baseline;
    series.options.erase("quantize");
    series.options.erase("attention");
  }
  series.baseline = series.variant = "";
  if (series.backend == "eager" || series.backend == "transformers") {
    // The other options are a compiler's.
    constexpr std::array<std::string_view, 6> kOwn{"attention", "cudagraphs", "deterministic",
                                                   "prompt",    "quantize",   "tf32"};
    std::erase_if(series.options,
                  [&](const auto& option) { return std::ranges::count(kOwn, option.first) == 0; });
  }
  return series_id(track.machine, series);
}

void order_track(Track& track) {
  track.order.clear();
  if (std::ranges::none_of(track.outcomes, [](const Outcome& one) { return one.run->revisits; }))
    return;
  std::vector<const RunSummary*> runs(track.outcomes.size());
  std::ranges::transform(track.outcomes, runs.begin(), &Outcome::run);
  const std::vector<std::size_t> places = places_of(runs);
  if (!std::ranges::is_sorted(places)) track.order = sorted_by(places);
}

}  // namespace

Timeline::HeldTrack& Timeline::track_for(Database& database, const std::string& branch,
                                         std::int64_t series) {
  Branch& own = branches_[branch];
  if (const auto found = own.tracks.find(series); found != own.tracks.end()) return found->second;
  Statement row = database.query("SELECT machine, identity FROM series WHERE key = ?", series);
  row.next();
  Track read{
      .key = series, .machine = row.text(0), .branch = branch, .series = Json::parse(row.view(1))};
  HeldTrack& held = own.tracks.emplace(series, HeldTrack{.track = std::move(read)}).first->second;
  Track& track = held.track;
  track.id = series_id(track.machine, track.series);
  held.work = work_of(track, /*of_baseline=*/false);
  // In `ab` the baseline is another Python's, which may be any.
  if (track.series.baseline != "A") held.baseline_work = work_of(track, /*of_baseline=*/true);
  own.by_machine[track.machine][track.series] = &track;
  std::vector<const Track*>& alike = own.on_any_hardware[on_any_hardware(track.series)];
  alike.push_back(&track);
  track.alike = &alike;
  names_->add(track.series);
  track.names = names_.get();
  return held;
}

void Timeline::read_results(Database& database, HeldRun& run) {
  struct Read {
    HeldTrack* held;
    Outcome outcome;
    Values values;
  };
  RunSummary& summary = run.summary;
  summary.tally = {.missing = static_cast<int>(summary.info.awaited_cases().size())};
  std::vector<Read> results;
  std::unordered_set<std::string_view> timed;
  for (Statement row = database.query("SELECT key, series, status, verdict, compile_cache, "
                                      "disturbed FROM results WHERE run = ?",
                                      summary.key);
       row.next();) {
    const Outcome outcome{.run = &summary,
                          .status = row.word<Status>(2),
                          .verdict = row.word<Verdict>(3),
                          .disturbed = row.integer(5) != 0};
    HeldTrack& held = track_for(database, summary.info.branch, row.integer(1));
    results.push_back({&held, outcome,
                       outcome.counts()
                           ? watched_values(database, row.integer(0), row.word<CompileCache>(4))
                           : Values{}});
    if (outcome.status != Status::kSkipped) timed.insert(held.work);
    run.tracks.push_back(&held.track);
    summary.tally += outcome.tally();
    const Series& series = held.track.series;
    const std::string_view device =
        series.device_name.empty() ? name_of(series.device) : std::string_view(series.device_name);
    if (!summary.devices.contains(device)) summary.devices.emplace(device);
  }
  if (summary.misdated) return;
  for (auto& [held, outcome, values] : results) {
    if (held->baseline_work.empty() || timed.contains(held->baseline_work))
      values[kBaselineColumn] = 0;
    add_outcome(held->track, outcome, values);
  }
  add_awaited(run);
  run.tracks.shrink_to_fit();
}

/// A shard that has not reported has no rows. Its cases are missing from the tracks that last had
/// them.
void Timeline::add_awaited(HeldRun& run) {
  for (const Series& series : run.summary.info.awaited_cases()) {
    Track* latest = nullptr;
    for (auto& [key, held] : branches_[run.summary.info.branch].tracks) {
      Track& track = held.track;
      if (track.outcomes.empty() || track.series.model != series.model ||
          on_any_hardware(track.series) != on_any_hardware(series))
        continue;
      if (latest == nullptr || precedes(latest->outcomes.back().run, track.outcomes.back().run))
        latest = &track;
    }
    if (latest == nullptr || !precedes(latest->outcomes.back().run, &run.summary)) continue;
    add_outcome(*latest, {.run = &run.summary}, {});
    run.tracks.push_back(latest);
  }
}

void Timeline::read_acceptances(Database& database) {
  for (auto& [name, branch] : branches_) {
    for (auto& [key, held] : branch.tracks) held.track.acceptances.clear();
  }
  // Accepting revises the run, so its tracks are already marked as changed.
  for (Statement row = database.query(
           "SELECT branch, series, metric, id, ratio, reason, accepted_at FROM acceptances "
           "JOIN runs ON runs.key = run ORDER BY accepted_at");
       row.next();) {
    track_for(database, row.text(0), row.integer(1))
        .track.acceptances.push_back({.metric = row.text(2),
                                      .run = row.text(3),
                                      .ratio = row.real(4),
                                      .reason = row.text(5),
                                      .accepted_at = row.text(6)});
  }
}

void Timeline::clear(HeldRun& run) {
  for (Track* track : std::exchange(run.tracks, {})) {
    if (!run.summary.misdated) remove_outcome(*track, run.summary);
  }
}

void Timeline::drop_removed_runs(Database& database) {
  std::unordered_set<const HeldRun*> kept;
  for (Statement row = database.query("SELECT id, key FROM runs"); row.next();) {
    const auto held = runs_.find(row.text(0));
    if (held != runs_.end() && held->second.summary.key == row.integer(1))
      kept.insert(&held->second);
  }
  for (auto run = runs_.begin(); run != runs_.end();) {
    const bool is_kept = kept.contains(&run->second);
    if (!is_kept) clear(run->second);
    run = is_kept ? std::next(run) : runs_.erase(run);
  }
}

void Timeline::order_by_commits() {
  std::vector<RunSummary*> all;
  std::unordered_set<const RunSummary*> revisited;
  for (auto& [id, run] : runs_) {
    all.push_back(&run.summary);
    if (run.summary.revisits) revisited.insert(&run.summary);
  }
  std::ranges::sort(all, precedes);
  rank_runs(all);
  order_.assign(all.begin(), all.end());
  // A run that came late, or was removed, may have been the first at its commit.
  for (auto& [id, run] : runs_) {
    const std::int64_t since = all[run.summary.commit_rank]->key;
    if (std::exchange(run.commit_since, since) == since &&
        run.summary.revisits == revisited.contains(&run.summary))
      continue;
    for (Track* track : run.tracks) ++track->revision;
  }
  for (auto& [name, branch] : branches_) {
    for (auto& [key, held] : branch.tracks) {
      if (std::exchange(held.ordered, held.track.revision) != held.track.revision)
        order_track(held.track);
    }
  }
}

bool Timeline::is_up_to_date(const StoreState& state) const {
  return state == state_ && !(next_due_ && PossibleDates::now().hold(*next_due_));
}

void Timeline::catch_up(Store& store) {
  Database& database = store.database_;
  const Transaction moment = store.snapshot();
  const StoreState now = store.state();
  if (is_up_to_date(now)) return;
  drop_removed_runs(database);
  const PossibleDates possible = PossibleDates::now();
  for (Statement row = database.query(
           "SELECT key, id, info FROM runs WHERE revision > ? OR started_at >= ? ORDER BY "
           "started_at, key",
           state_.revision, next_due_);
       row.next();) {
    HeldRun& run = runs_[row.text(1)];
    clear(run);
    run.summary = {.key = row.integer(0), .info = parse_json(row.view(2), store.path().string())};
    run.summary.misdated = !possible.hold(run.summary.info.started_at);
    read_results(database, run);
  }
  order_by_commits();
  const auto future = std::ranges::find_if(order_, [&](const RunSummary* run) {
    return run->misdated && run->info.started_at > possible.last;
  });
  next_due_ = future == order_.end() ? std::nullopt : std::optional((*future)->info.started_at);
  read_acceptances(database);
  state_ = now;
}

const RunSummary* Timeline::find_run(const std::string& id) const {
  const auto found = runs_.find(id);
  return found == runs_.end() ? nullptr : &found->second.summary;
}

std::vector<const Track*> Timeline::tracks(const std::optional<std::string>& branch) const {
  std::vector<const Track*> found;
  for (const auto& [name, held] : branches_) {
    if (branch && name != *branch) continue;
    for (const auto& [key, one] : held.tracks) {
      if (!one.track.outcomes.empty()) found.push_back(&one.track);
    }
  }
  return found;
}

std::vector<const Track*> Timeline::tracks_of(const RunSummary& run) const {
  const std::vector<Track*>& own = runs_.at(run.info.id).tracks;
  return {own.begin(), own.end()};
}

const Track* Timeline::find_track(const std::string& branch, const std::string& machine,
                                  const Series& series) const {
  const auto held = branches_.find(branch);
  if (held == branches_.end() || !held->second.by_machine.contains(machine)) return nullptr;
  const auto& own = held->second.by_machine.at(machine);
  const auto found = own.find(series);
  return found == own.end() ? nullptr : found->second;
}

}  // namespace torchgauge
