#include "harness/history/causes.hpp"

#include <cmath>
#include <limits>

#include "harness/history/matching.hpp"
#include "harness/operators/ranking.hpp"
#include "harness/report/explanations.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kRunsOnASide = 8;

struct StoredSide {
  const RunSummary* run = nullptr;
  const Track* track = nullptr;
};

std::optional<std::ptrdiff_t> place_of_run(const Track& track, const std::string& id) {
  for (std::size_t place = 0; place < track.outcomes.size(); ++place) {
    if (track.outcomes[track.at(place)].run->info.id == id) return place;
  }
  return std::nullopt;
}

const RunSummary* run_at(const Track& track, std::ptrdiff_t place) {
  return track.outcomes[track.at(place)].run;
}

/// Those of the runs that count, from the place `first` towards `end`, which is left out.
std::vector<OperatorTable> tables_between(Store& store, const Track& track, std::ptrdiff_t first,
                                          std::ptrdiff_t end, const RunSummary* without = nullptr) {
  std::vector<OperatorTable> tables;
  std::size_t read = 0;
  for (auto place = first; place != end && read<kRunsOnASide; place += end> first ? 1 : -1) {
    const Outcome& outcome = track.outcomes[track.at(place)];
    if (!outcome.counts() || outcome.run == without) continue;
    ++read;
    if (OperatorTable table = store.find_operators(*outcome.run, track); !table.empty())
      tables.push_back(std::move(table));
  }
  return tables;
}

Result stored_result(Store& store, const StoredSide& side) {
  return store.find_case(*side.run, *side.track).value_or(StoredCase{}).result;
}

Explanation explain_sides(Store& store, const StoredSide& base, const StoredSide& head) {
  const Result after = stored_result(store, head);
  if (after.status != Status::kPass) return after.explanation.value_or(Explanation{});
  const Result before = stored_result(store, base);
  // Nothing is known of the noise between two series or machines.
  const bool knows_noise =
      base.track->id == head.track->id && !before.disturbed && !after.disturbed;
  const std::vector<OperatorTable> earlier =
      knows_noise
          ? tables_between(store, *base.track,
                           place_of_run(*base.track, base.run->info.id).value_or(-1), -1, head.run)
          : std::vector<OperatorTable>();
  Explanation explanation = explain_runs({&before.operators, 1}, {&after.operators, 1}, earlier);
  add_compiler_changes(before, after, explanation);
  return explanation;
}

/// How much the case is worth a look, if it can be explained.
std::optional<double> interest_in(Store& store, const Match& match, const StoredSide& base,
                                  const StoredSide& head) {
  if (match.head.ended_in(Status::kFailAccuracy) && stored_result(store, head).explanation)
    return std::numeric_limits<double>::infinity();
  const auto before = match.base.result->metrics.get(kLatency);
  const auto after = match.head.result->metrics.get(kLatency);
  if (!match.both_passed() || !before || !after || before->value <= 0 || after->value <= 0 ||
      store.find_operators(*head.run, *head.track).empty() ||
      store.find_operators(*base.run, *base.track).empty())
    return std::nullopt;
  return std::abs(std::log(after->value / before->value));
}

bool moves_own_time(const Change& change) {
  return std::ranges::any_of(change.shifts, [](const Shift& shift) {
    return shift.metric.name != kBaselineLatency.name &&
           (shift.metric.unit == "ms" || shift.metric.is_speedup());
  });
}

}  // namespace

Explanations explain_named(Store& store, const Timeline& timeline, const std::string& base_name,
                           const std::string& head_name,
                           const std::function<bool(const Track&)>& is_wanted, std::size_t limit) {
  RunNames names(store);
  const RunSummary& head = *timeline.find_run(names.id_of(head_name));
  const RunSummary& base = *timeline.find_run(names.id_of(base_name, &head.info));
  const Run base_run = store.load_briefly(base, timeline.tracks_of(base));
  const Run head_run = store.load_briefly(head, timeline.tracks_of(head));
  const auto side_of = [&](const RunSummary& run, const Result& result) {
    return StoredSide{
        .run = &run,
        .track = timeline.find_track(run.info.branch, machine_of(result, run.info), result.series)};
  };
  std::multimap<double, std::pair<StoredSide, StoredSide>, std::greater<>> ranked;
  for (const Match& match : match_cases(base_run, head_run)) {
    if (match.base.result == nullptr || match.head.result == nullptr) continue;
    const StoredSide before = side_of(base, *match.base.result);
    const StoredSide after = side_of(head, *match.head.result);
    if (!is_wanted(*after.track)) continue;
    if (const auto interest = interest_in(store, match, before, after))
      ranked.emplace(*interest, std::pair(before, after));
  }
  Explanations found{
      .base = RunMark::of(base.info), .head = RunMark::of(head.info), .total = ranked.size()};
  for (const auto& [interest, sides] : ranked) {
    if (found.cases.size() == limit) break;
    found.cases.push_back({.track = sides.second.track,
                           .explanation = explain_sides(store, sides.first, sides.second)});
  }
  return found;
}

Explanations explain_change(Store& store, const Watcher& watcher, const Change& change) {
  const Track& track = *change.track;
  Explanations found{.base = change.lead().last_before, .head = change.lead().first};
  const auto last_before = place_of_run(track, found.base.id);
  const auto first = place_of_run(track, found.head.id);
  if (!last_before || !first || !moves_own_time(change)) return found;

  // A side ends where another change begins.
  std::ptrdiff_t before_start = -1;
  std::ptrdiff_t end = std::ssize(track.outcomes);
  for (const Change& other : watcher.changes_of(track)) {
    const auto step = place_of_run(track, other.lead().first.id);
    if (!step || !moves_own_time(other)) continue;
    if (*step <= *last_before) before_start = std::max(before_start, *step - 1);
    if (*step > *first) end = std::min(end, *step);
  }
  const std::vector<OperatorTable> base = tables_between(store, track, *last_before, before_start);
  const std::vector<OperatorTable> head = tables_between(store, track, *first, end);
  if (base.empty() || head.empty()) return found;
  Explanation explanation = explain_runs(base, head, {});
  const Result before = stored_result(store, {.run = run_at(track, *last_before), .track = &track});
  if (!before.operators.empty())
    add_compiler_changes(
        before, stored_result(store, {.run = run_at(track, *first), .track = &track}), explanation);
  found.cases.push_back({.track = &track, .explanation = std::move(explanation)});
  found.total = 1;
  return found;
}

Json explanations_document(const Explanations& explanations) {
  Json document{{"base", explanations.base},
                {"head", explanations.head},
                {"results", Json::array()},
                {"total", explanations.total}};
  for (const auto& [track, explanation] : explanations.cases) {
    document["results"].emplace_back(placed_series(track->machine, track->series, *track->names,
                                                   track->id))["explanation"] = explanation;
  }
  return document;
}

Report report_of(const Explanations& explanations) {
  Report report{.headline = fmt::format("From run {} (commit {:.10}) to run {} (commit {:.10})",
                                        explanations.base.id, explanations.base.commit,
                                        explanations.head.id, explanations.head.commit)};
  if (explanations.total == 0)
    report.facts.emplace_back(
        "Nothing can be explained: that takes a time that changed, with a table of operators on "
        "both sides. Pruned runs, imported CSVs and runs of older releases have none.");
  if (explanations.cases.size() < explanations.total)
    report.facts.push_back(fmt::format("The {} largest changes of {}; --limit shows more.",
                                       explanations.cases.size(), explanations.total));
  for (const auto& [track, explanation] : explanations.cases)
    report.parts.push_back(report_of(track->name(), explanation));
  return report;
}

void add_causes(Store& store, const Watcher& watcher, std::span<const Change* const> changes,
                Json& document) {
  constexpr std::size_t kMostChanges = 10;
  constexpr std::size_t kTopCauses = 3;
  for (std::size_t i = 0, tried = 0; i < changes.size() && tried < kMostChanges; ++i) {
    const Change& change = *changes[i];
    if (change.standing == Standing::kSettled || !moves_own_time(change)) continue;
    ++tried;
    for (auto& [track, explanation] : explain_change(store, watcher, change).cases) {
      if (document.contains("report"))
        document["report"]["parts"].push_back(
            report_of(fmt::format("{}: {}", change.id, track->name()), explanation, kTopCauses));
      std::vector<ExplainedOperator>& causes = explanation.operators;
      std::erase_if(causes, [](const ExplainedOperator& row) { return !row.is_cause; });
      causes.resize(std::min(causes.size(), kTopCauses));
      document["changes"][i]["causes"] = causes;
    }
  }
}

}  // namespace torchgauge
