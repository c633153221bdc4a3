// Runs, their results, and two of them compared.

#include <algorithm>
#include <ranges>

#include "harness/base/dates.hpp"
#include "harness/history/compare.hpp"
#include "harness/history/difference_report.hpp"
#include "harness/results/run_dates.hpp"
#include "harness/results/run_json.hpp"
#include "server/api.hpp"

namespace torchgauge::server {
namespace {

std::string time_in(const Query& query, const std::string& name) {
  const std::string text = query.text(name);
  if (text.empty()) return "";
  const auto time = parse_time_or_day(text);
  if (!time) throw BadRequest("{}: \"{}\" is not a date such as 2026-12-25", name, text);
  return *time;
}

Json row_of(const Result& result, const RunInfo& run, const Timeline& timeline) {
  Json row = describe(*timeline.find_track(run.branch, machine_of(result, run), result.series));
  row.update(standing_of(result));
  row["status"] = result.status;
  row["message"] = result.message;
  row["disturbed"] = result.disturbed;
  row["caveats"] = caveats_of(result);
  row["warnings"] = result.warnings;
  row["compile_cache"] = result.compile_cache;
  if (result.verdict) row["verdict"] = result.verdict;
  if (result.ab) row["ab_verdict"] = result.ab->verdict;
  Json& metrics = row["metrics"] = Json::object();
  for (const auto& [name, estimate] : result.metrics.all()) metrics[name] = estimate;
  return row;
}

}  // namespace

Json list_runs(const Query& query, const View& view) {
  const std::string since = time_in(query, "since");
  const std::string until = time_in(query, "until");
  std::vector<const RunSummary*> runs;
  for (const RunSummary* run : view.timeline.runs() | std::views::reverse) {
    const RunInfo& info = run->info;
    if (started_between(info, since, until) && query.allows("branch", info.branch) &&
        query.allows("machine", info.machine.name))
      runs.push_back(run);
  }
  Json body{{"runs", Json::array()}, {"total", runs.size()}};
  for (const RunSummary* run : query.page(runs, 50)) body["runs"].push_back(describe(*run));
  return body;
}

Json list_results(const Query& query, const View& view) {
  const RunSummary& summary = view.run(query.text("run"));
  const auto is_unwanted = [&](const Series& series) {
    return !query.allows("model", series.model);
  };
  std::vector<const Track*> tracks = view.timeline.tracks_of(summary);
  std::erase_if(tracks, [&](const Track* track) { return is_unwanted(track->series); });
  Run run = view.store.load_briefly(summary, tracks);
  std::erase_if(run.missing, is_unwanted);
  Json body{{"run", describe(summary)},
            {"results", Json::array()},
            {"total", run.results.size()},
            {"missing", Json::array()}};
  for (const Series& series : run.missing)
    body["missing"].push_back(named_series(series, *view.timeline.names()));
  for (const Result& result : query.page(run.results, Query::kMaxPage))
    body["results"].push_back(row_of(result, run.info, view.timeline));
  return body;
}

Json show_case(const Query& query, const View& view) {
  const std::string id = query.required("series");
  const RunSummary& run = view.run(query.text("run"));
  const std::vector<const Track*> tracks = view.timeline.tracks_of(run);
  const auto track = std::ranges::find(tracks, id, &Track::id);
  const auto stored = track == tracks.end() ? std::nullopt : view.store.find_case(run, **track);
  if (!stored) throw NotFound("run \"{}\" has no result of the series \"{}\"", run.info.id, id);
  Json result = stored->result;
  result.update(describe(**track));
  result.update(standing_of(stored->result));
  return {{"run", describe(run)}, {"result", std::move(result)}, {"pruned", stored->pruned}};
}

Json show_comparison(const Query& query, const View& view) {
  const auto finding = query.word<Finding>("finding");
  const std::string metric = query.text("metric");
  const std::string head = query.required("head");
  const std::string base =
      query.text("base").empty() ? usual_base(view.store, view.timeline, head) : query.text("base");
  Differences found = compare_named(view.store, view.timeline, base, head);
  Json extra{{"counts", counts_of(found)}};
  if (query.text("report") == "true") extra["report"] = report_of(found);
  std::erase_if(found.metrics, [&](const MetricChange& change) {
    return change.finding != finding.value_or(change.finding) ||
           (!metric.empty() && change.metric.name != metric);
  });
  // Large swings of noisy series would fill the first pages.
  if (query.text("order") == "finding")
    std::ranges::stable_sort(found.metrics, {}, &MetricChange::finding);
  extra["total"] = found.metrics.size();
  const auto page = query.page(found.metrics, Query::kMaxPage, Query::kNoLimit);
  found.metrics = std::vector(page.begin(), page.end());
  Json body = found;
  body.update(extra);
  return body;
}

}  // namespace torchgauge::server
