// Series, their histories, and the changes in them.

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>
#include <set>

#include "harness/history/causes.hpp"
#include "harness/history/change_report.hpp"
#include "harness/results/run_json.hpp"
#include "harness/stats/noise.hpp"
#include "server/api.hpp"

namespace torchgauge::server {
namespace {

std::vector<const Track*> chosen_tracks(const Query& query, const Scope& scope) {
  const std::vector<std::string> words =
      split(lower_case(boost::replace_all_copy(query.text("q"), "×", "x")), ' ');
  std::vector<const Track*> tracks = scope.tracks;
  std::erase_if(tracks, [&](const Track* track) {
    const Series& series = track->series;
    if (!query.allows("series", track->id) || !query.allows("model", series.model) ||
        !query.allows("machine", track->machine) || !query.allows("backend", series.backend) ||
        !query.allows("mode", name_of(series.mode)) ||
        !query.allows("device", name_of(series.device)))
      return true;
    if (query.text("q").empty()) return false;
    const Outcome& last = track->outcomes.back();
    const std::string text =
        lower_case(fmt::format("{} {} {} {} {} ·", track->name(), label(series), track->machine,
                               series.device_name, status_word(last)));
    return std::ranges::any_of(
        words, [&](const std::string& word) { return text.find(word) == std::string::npos; });
  });
  std::ranges::sort(tracks, {},
                    [](const Track* track) { return std::tie(track->series, track->machine); });
  return tracks;
}

std::optional<Estimate> estimate_of(const Track& track, const Outcome& outcome,
                                    const std::string& metric, Store& store) {
  // The speed of a wrong answer is no part of a history, nor is one that was disturbed.
  if (!outcome.counts()) return std::nullopt;
  if (metric != kBaselineLatency.name) return store.find_estimate(*outcome.run, track, metric);
  const auto value = track.value(kBaselineColumn, track.find(*outcome.run).value_or(0));
  return value ? std::optional(Estimate{.value = *value}) : std::nullopt;
}

Json points_of(const Track& track, std::span<const Outcome> outcomes, const std::string& metric,
               Store& store) {
  Json points = Json::array();
  for (const Outcome& outcome : outcomes) {
    const RunInfo& run = outcome.run->info;
    const auto estimate = estimate_of(track, outcome, metric, store);
    Json& point = points.emplace_back(estimate ? Json(*estimate) : Json{{"value", nullptr}});
    point["run"] = run.id;
    point["started_at"] = run.started_at;
    point["commit"] = run.commit;
    point["status"] = status_word(outcome);
    point["disturbed"] = outcome.disturbed;
    point["caveats"] = store.find_caveats(*outcome.run, track);
  }
  return points;
}

Json version_changes(std::span<const Outcome> outcomes) {
  Json changes = Json::array();
  for (std::size_t i = 1; i < outcomes.size(); ++i) {
    const auto& before = outcomes[i - 1].run->info.versions;
    const RunInfo& run = outcomes[i].run->info;
    for (const auto& [name, version] : run.versions) {
      const auto old = before.find(name);
      // The hash is the commit, and a nightly's number changes with it.
      const auto release = [](const std::string& text) {
        return text.substr(0, std::min(text.find(".dev"), text.find("+git")));
      };
      if (name != "torch_git" && old != before.end() && release(old->second) != release(version))
        changes.push_back(
            {{"run", run.id}, {"name", name}, {"from", old->second}, {"to", version}});
    }
  }
  return changes;
}

/// Between the confirmed changes: the median, and two deviations of the noise to each side of it.
Json levels_of(const Points& points, std::span<const Shift* const> shifts) {
  Json levels = Json::array();
  if (points.values.size() < kMinHistory) return levels;
  std::vector<double> logs(points.values.size());
  std::ranges::transform(points.values, logs.begin(), [](double value) { return std::log(value); });
  const auto starts_level = [&](std::size_t i) {
    return std::ranges::any_of(shifts, [&](const Shift* shift) {
      return shift->confirmed && shift->first.id == points.runs[i]->info.id;
    });
  };
  for (std::size_t first = 0, end = 1; end <= logs.size(); ++end) {
    if (end < logs.size() && !starts_level(end)) continue;
    const auto own = std::span(points.values).subspan(first, end - first);
    const double level = median({own.begin(), own.end()});
    const double reach =
        std::exp(2 * noise_of(std::span(logs).first(std::max(end, kMinHistory)), 0).deviation);
    levels.push_back({{"first_run", points.runs[first]->info.id},
                      {"last_run", points.runs[end - 1]->info.id},
                      {"value", level},
                      {"low", level / reach},
                      {"high", level * reach}});
    first = end;
  }
  return levels;
}

/// How many of the track's last runs it takes to show this one, with some before it.
std::size_t runs_back_to(const Track& track, const RunSummary* run) {
  constexpr std::size_t kBefore = 50;
  const auto index = run == nullptr ? std::nullopt : track.find(*run);
  if (!index) return 0;
  const std::size_t place =
      track.order.empty() ? *index : std::ranges::find(track.order, *index) - track.order.begin();
  return track.outcomes.size() - place + kBefore;
}

Json history_of(const Track& track, const std::string& metric, std::size_t runs, const View& view) {
  const std::size_t count = track.outcomes.size();
  std::vector<Outcome> outcomes;
  for (std::size_t place = count - std::min(runs, count); place < count; ++place)
    outcomes.push_back(track.outcomes[track.at(place)]);
  Json changes = Json::array();
  std::vector<const Shift*> shifts;
  for (const Change& change : view.watcher.changes_of(track)) {
    for (const Shift& shift : change.shifts) {
      if (shift.metric.name != metric) continue;
      changes.push_back(change_document(change, shift));
      shifts.push_back(&shift);
    }
  }
  const auto known = find_column(metric);
  Json out = describe(track);
  out["runs"] = track.outcomes.size();
  out["points"] = points_of(track, outcomes, metric, view.store);
  out["versions"] = version_changes(outcomes);
  out["levels"] = known ? levels_of(track.points(*known), shifts) : Json::array();
  out["changes"] = changes;

  std::set<std::string> measured;
  for (std::size_t i = 0; i < kHistoryMetrics.size(); ++i) {
    if (!track.values[i].empty()) measured.emplace(kHistoryMetrics[i].name);
  }
  if (const auto last = view.store.find_case(*track.outcomes.back().run, track)) {
    for (const auto& [name, estimate] : last->result.metrics.all()) measured.insert(name);
  }
  out["metrics"] = measured;
  return out;
}

}  // namespace

Json list_series(const Query& query, const View& view) {
  const Scope scope = view.branch(query.text("branch"));
  const std::vector<const Track*> tracks = chosen_tracks(query, scope);
  Json body{{"branch", scope.branch}, {"series", Json::array()}, {"total", tracks.size()}};
  for (const Track* track : query.page(tracks, 50)) {
    const Outcome& last = track->outcomes.back();
    body["series"]
        .emplace_back(describe(*track))
        .update({{"runs", track->outcomes.size()},
                 {"last_run", RunMark::of(last.run->info)},
                 {"status", status_word(last)}});
  }
  return body;
}

Json show_history(const Query& query, const View& view) {
  constexpr std::size_t kMostPoints = 100'000;
  if (query.text("series").empty() && query.text("model").empty())
    throw BadRequest(R"(the parameter "series" or "model" is needed)");
  const std::string metric =
      query.text("metric").empty() ? std::string(kLatency.name) : query.text("metric");
  const std::size_t runs = query.count("runs", 250, kMostPoints);
  const Scope scope = view.branch(query.text("branch"));
  const std::vector<const Track*> tracks = chosen_tracks(query, scope);
  Json body{{"branch", scope.branch},
            {"metric", metric},
            {"series", Json::array()},
            {"total", tracks.size()}};
  const std::size_t most = kMostPoints / std::max<std::size_t>(runs, 1);
  const auto page = query.page(tracks, std::min<std::size_t>(10, most), most);
  const RunSummary* oldest = view.timeline.find_run(query.text("back_to"));
  for (const Track* track : page) {
    const std::size_t needed = std::min(runs_back_to(*track, oldest), kMostPoints / page.size());
    body["series"].push_back(history_of(*track, metric, std::max(runs, needed), view));
  }
  return body;
}

Json list_changes(const Query& query, const View& view) {
  const auto standing = query.word<Standing>("standing");
  const Scope scope = scope_of(view.store, view.timeline, query.text("run"), query.text("branch"));
  const Gate gate = gate_of(scope, view.watcher);
  std::vector<const Change*> changes = gate.changes;
  std::erase_if(changes,
                [&](const Change* change) { return standing && change->standing != standing; });
  const auto page = query.page(changes, Query::kMaxPage, Query::kNoLimit);
  Json body = changes_document(gate, page);
  body["total"] = changes.size();
  if (query.text("report") == "true") body["report"] = report_of(gate, changes);
  add_causes(view.store, view.watcher, page, body);
  return body;
}

}  // namespace torchgauge::server
