#include "harness/history/compare.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/history/environment.hpp"
#include "harness/history/trunk.hpp"
#include "harness/stats/noise.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge {
namespace {

bool is_disturbed(const Entry& entry) {
  return entry.ended_in(Status::kPass) && entry.result->disturbed;
}

std::string describe(const Entry& entry) {
  if (entry.series == nullptr) return "absent";
  if (is_disturbed(entry)) return "disturbed";
  return entry.result == nullptr ? "missing" : std::string(name_of(entry.result->status));
}

bool has_failed(const Entry& entry) {
  return !entry.ended_in(Status::kPass) && !entry.ended_in(Status::kSkipped);
}

/// Both runs got to its end, and neither skipped it.
bool is_in_common(const Match& match) {
  return std::ranges::all_of(std::array{match.base, match.head}, [](const Entry& entry) {
    return entry.result != nullptr && !entry.ended_in(Status::kSkipped);
  });
}

std::optional<StatusChange> status_change(const Match& match) {
  const auto& [base, head] = match;
  StatusChange change{.series = match.series(), .base = describe(base), .head = describe(head)};
  if (head.result != nullptr) change.message = head.result->message;
  for (const Entry& entry : {head, base}) {
    if (!change.message && is_disturbed(entry)) change.message = entry.result->disturbed;
  }
  if (base.result != nullptr && head.result != nullptr) {
    if (has_failed(head) && !has_failed(base)) change.direction = Direction::kRegression;
    if (has_failed(base) && head.ended_in(Status::kPass))
      change.direction = Direction::kImprovement;
  }
  for (const auto& [metric, what] :
       {std::pair(kGraphBreaks, "graph breaks"), std::pair(kFallbacks, "fallbacks to eager"),
        std::pair(kCudagraphSkips, "CUDA graph skips")}) {
    if (!match.both_passed() || change.direction == Direction::kRegression) break;
    const auto before = base.result->metrics.get(metric);
    const auto after = head.result->metrics.get(metric);
    if (!before || !after || before->value == after->value) continue;
    change.direction =
        after->value > before->value ? Direction::kRegression : Direction::kImprovement;
    change.message = fmt::format("{} went from {} to {}", what, before->value, after->value);
  }
  const bool is_news =
      change.base != change.head || change.direction != Direction::kNeither || is_disturbed(head);
  return is_news ? std::optional(change) : std::nullopt;
}

void count_passes(const Match& match, PassRate& rate) {
  if (!is_in_common(match)) return;
  ++rate.cases;
  if (match.base.ended_in(Status::kPass)) ++rate.base_passed;
  if (match.head.ended_in(Status::kPass)) ++rate.head_passed;
}

std::optional<Estimate> comparable(const Result& result, const Metric& metric) {
  const auto estimate = result.metrics.get(metric);
  const auto has = [&](std::string_view name) { return result.metrics.all().contains(name); };
  return estimate && estimate->value > 0 && is_comparable(metric, result.compile_cache, has)
             ? estimate
             : std::nullopt;
}

std::vector<Aggregate> aggregate(std::span<const MetricChange> changes) {
  std::vector<Aggregate> aggregates;
  for (const Metric& metric : kHistoryMetrics) {
    Aggregate sum{.metric = metric};
    for (const MetricChange& change : changes) {
      if (change.metric.name != metric.name) continue;
      ++sum.cases;
      sum.base += std::log(change.base.value);
      sum.head += std::log(change.head.value);
    }
    if (sum.cases == 0) continue;
    sum.base = std::exp(sum.base / sum.cases);
    sum.head = std::exp(sum.head / sum.cases);
    aggregates.push_back(sum);
  }
  return aggregates;
}

/// Gathers the metrics' changes, since each is judged by how many there are.
class Judge {
 public:
  Judge(const RunInfo& base, const RunInfo& head, const Timeline& timeline)
      : base_(*timeline.find_run(base.id)),
        head_(*timeline.find_run(head.id)),
        timeline_(timeline),
        trunk_(likely_trunk(timeline)) {}

  void add(const Result& base, const Result& head) {
    const auto place =
        std::make_shared<const PlacedSeries>(PlacedSeries{.series = head.series,
                                                          .machine = machine_of(head, head_.info),
                                                          .caveats = caveats_of(head)});
    // Nothing is known of the noise between two machines.
    const bool one_series =
        base.series == head.series && machine_of(base, base_.info) == place->machine;
    const Track* track = one_series ? history_of(place->machine, base.series) : nullptr;
    for (std::size_t index = 0; index < kHistoryMetrics.size(); ++index) {
      const Metric& metric = kHistoryMetrics[index];
      const auto before = figure_of(base, base_, index);
      const auto after = before ? figure_of(head, head_, index) : std::nullopt;
      if (!before || !after) continue;
      MetricChange& change = changes_.emplace_back(
          MetricChange{.place = place, .metric = metric, .base = *before, .head = *after});
      const std::vector<double> logs =
          track == nullptr ? std::vector<double>() : around_base(*track, index);
      if (logs.size() < kMinHistory) continue;
      const Noise noise = noise_of(logs, metric.floor / 10);
      change.noise_percent = 100 * noise.deviation;
      chances_[changes_.size() - 1] =
          chance_of_difference(std::log(change.ratio()), noise, logs.size());
    }
  }

  std::vector<MetricChange> finish() {
    std::vector<double> all;
    all.reserve(chances_.size());
    for (const auto& [index, chance] : chances_) all.push_back(chance);
    constexpr double kSuspiciousChance = 0.02;
    const double limit = largest_discovery(all);
    const auto size_of = [](const MetricChange& change) {
      return std::abs(std::log(change.ratio()));
    };
    for (const auto& [index, chance] : chances_) {
      MetricChange& change = changes_[index];
      change.finding = Finding::kNoise;
      if (size_of(change) < std::log1p(change.metric.floor)) continue;
      if (chance < kSuspiciousChance) change.finding = Finding::kSuspected;
      if (chance > limit) continue;
      change.finding =
          change.metric.worsens(change.ratio()) ? Finding::kRegression : Finding::kImprovement;
    }
    std::ranges::stable_sort(changes_, std::greater{}, size_of);
    return std::move(changes_);
  }

 private:
  /// A series is as noisy on a new branch as on the trunk.
  [[nodiscard]] const Track* history_of(const std::string& machine, const Series& series) const {
    const Track* own = timeline_.find_track(base_.info.branch, machine, series);
    if (own->outcomes.size() > kMinHistory) return own;
    const Track* other = timeline_.find_track(trunk_, machine, series);
    return other != nullptr && other->outcomes.size() > own->outcomes.size() ? other : own;
  }

  [[nodiscard]] std::optional<Estimate> figure_of(const Result& result, const RunSummary& run,
                                                  std::size_t column) const {
    if (column != kBaselineColumn) return comparable(result, kHistoryMetrics[column]);
    if (!result.metrics.get(kSpeedup)) return std::nullopt;
    const Track& track =
        *timeline_.find_track(run.info.branch, machine_of(result, run.info), result.series);
    const auto outcome = track.find(run);
    const auto value = outcome ? track.value(column, *outcome) : std::nullopt;
    return value ? std::optional(Estimate{.value = *value}) : std::nullopt;
  }

  /// The runs up to the base, and later ones where those are few. The head has no say in its judge.
  [[nodiscard]] std::vector<double> around_base(const Track& track, std::size_t metric) const {
    const std::vector<double>& values = track.values.at(metric);
    const auto is_earlier = [&](const Outcome& outcome) { return !precedes(&base_, outcome.run); };
    const std::size_t end = std::min<std::size_t>(
        values.size(),
        std::ranges::partition_point(track.outcomes, is_earlier) - track.outcomes.begin());
    std::vector<double> logs;
    logs.reserve(kNoiseWindow);
    const auto take = [&](std::size_t i) {
      if (values[i] > 0 && track.outcomes[i].run != &head_) logs.push_back(std::log(values[i]));
    };
    for (std::size_t i = end; i > 0 && logs.size() < kNoiseWindow; --i) take(i - 1);
    std::ranges::reverse(logs);
    for (std::size_t i = end; i < values.size() && logs.size() < kNoiseWindow; ++i) take(i);
    return logs;
  }

  const RunSummary& base_;
  const RunSummary& head_;
  const Timeline& timeline_;
  std::string trunk_;
  std::vector<MetricChange> changes_;
  std::map<std::size_t, double> chances_;  ///< By the place in `changes_`.
};

/// A series is judged by its figures. Only where the runs have none do its statuses suffice.
void count_judged(std::span<const Match> matches, const Run& head, Differences& found) {
  std::set<const PlacedSeries*> judged;
  for (const MetricChange& change : found.metrics) {
    if (change.finding != Finding::kUnjudged) judged.insert(change.place.get());
  }
  const auto is_timed = [](const Match& match) {
    return match.both_passed() && (is_disturbed(match.base) || is_disturbed(match.head) ||
                                   match.base.result->metrics.get(kLatency));
  };
  const bool has_figures = !found.metrics.empty() || std::ranges::any_of(matches, is_timed);
  found.series = matches.size();
  found.judged = has_figures ? judged.size() : found.pass_rate.cases;
  if (found.base.id == found.head.id) {
    found.judged = 0;
    found.obstacle = "the base and the head are the same run";
  } else if (found.judged == 0) {
    found.obstacle = "no series could be judged";
  } else if (!head.missing.empty()) {
    found.obstacle = fmt::format("the head is missing {} of its cases", head.missing.size());
  }
}

}  // namespace

std::string usual_base(Store& store, const Timeline& timeline, const std::string& head_name) {
  RunNames names(store);
  const RunInfo& head = timeline.find_run(names.id_of(head_name))->info;
  try {
    return names.id_of(head.id + "~1");
  } catch (const NotFound&) {
    const std::string trunk = likely_trunk(timeline);
    if (trunk == head.branch)
      throw NotFound("\"{}\" is the first run of its kind on {}", head.id, trunk);
    return names.id_of(trunk, &head);
  }
}

Differences compare_named(Store& store, const Timeline& timeline, const std::string& base_name,
                          const std::string& head_name) {
  RunNames names(store);
  const auto load = [&](const std::string& name, const RunInfo* other) {
    const RunSummary& run = *timeline.find_run(names.id_of(name, other));
    return store.load_briefly(run, timeline.tracks_of(run));
  };
  const Run head = load(head_name, nullptr);
  const Run base = load(base_name, &head.info);
  const std::vector<Match> matches = match_cases(base, head);
  Differences found{.base = base.info,
                    .head = head.info,
                    .environment = compare_environments(base.info, head.info, matches),
                    .newer_runs = names.passed_over(),
                    .names = timeline.names()};
  found.newer_runs.erase(std::ranges::unique(found.newer_runs).begin(), found.newer_runs.end());
  Judge judge(base.info, head.info, timeline);
  for (const Match& match : matches) {
    count_passes(match, found.pass_rate);
    if (const auto change = status_change(match)) {
      const bool is_in_head = match.head.series != nullptr;
      const Result* result = (is_in_head ? match.head : match.base).result;
      const RunInfo& run = (is_in_head ? head : base).info;
      found.statuses.emplace_back(*change).machine =
          result == nullptr ? run.machine.name : machine_of(*result, run);
    }
    if (match.both_passed() && !is_disturbed(match.base) && !is_disturbed(match.head))
      judge.add(*match.base.result, *match.head.result);
  }
  std::ranges::stable_sort(found.statuses, {}, &StatusChange::direction);
  found.metrics = judge.finish();
  found.aggregates = aggregate(found.metrics);
  count_judged(matches, head, found);
  return found;
}

}  // namespace torchgauge
