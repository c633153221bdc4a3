#include <ctime>
#include <functional>

#include "harness/history/change_report.hpp"
#include "harness/history/overview.hpp"
#include "harness/results/run_json.hpp"
#include "server/api.hpp"

namespace torchgauge::server {
namespace {

Json json_of(const Trend& trend) {
  return {{"cases", trend.cases}, {"value", trend.values.back()}, {"trend", trend.values}};
}

Json json_of(const Group& group) {
  Json out{{"backend", group.backend},   {"device", group.device},
           {"baseline", group.baseline}, {"summary", group.tally},
           {"overdue", group.overdue},   {"pass_rate", json_of(group.pass_rate)}};
  for (std::size_t i = 0; i < kOverviewMetrics.size(); ++i)
    out["means"][kOverviewMetrics[i].name] = json_of(group.means[i]);
  return out;
}

}  // namespace

Json describe(const NewFailure& failure, const View& view) {
  const Outcome& last = *failure.last;
  const auto stored = view.store.find_case(*last.run, *failure.track);
  Json out = describe(*failure.track);
  out.update({{"status", status_word(last)},
              {"message", stored ? stored->result.message : std::nullopt},
              {"runs", failure.runs},
              {"last_run", RunMark::of(last.run->info)},
              {"first_run", RunMark::of(failure.first->run->info)},
              {"previous_run",
               failure.previous == nullptr ? Json() : Json(RunMark::of(failure.previous->info))}});
  return out;
}

Json show_overview(const Query& query, const View& view) {
  const std::size_t days = query.count("days", kOverviewDays, 36'500);
  const Scope scope = view.branch(query.text("branch"));
  const Overview overview =
      overview_of(view.timeline, view.watcher, scope, static_cast<double>(days),
                  static_cast<double>(std::time(nullptr)));
  const auto paged = [&](const auto& items, const auto& describe_item) {
    Json list{{"total", items.size()}, {"items", Json::array()}};
    for (const auto& item : query.page(items, 20)) list["items"].push_back(describe_item(item));
    return list;
  };
  const std::identity as_it_is;
  Json body{{"branch", scope.branch},
            {"days", days},
            {"runs", scope.runs},
            {"passes", overview.gate.passes()},
            {"obstacle", overview.gate.obstacle},
            {"series", overview.gate.series},
            {"judged", overview.gate.judged},
            {"failures", paged(overview.failures,
                               [&](const NewFailure& failure) { return describe(failure, view); })},
            {"regressions", paged(overview.regressions, as_it_is)},
            {"suspected", paged(overview.suspected, as_it_is)},
            {"improvements", paged(overview.improvements, as_it_is)},
            {"ticks", Json::array()},
            {"groups", Json::array()},
            {"machines", Json::array()}};
  for (const RunSummary* tick : overview.ticks) body["ticks"].push_back(RunMark::of(tick->info));
  for (const Group& group : overview.groups) body["groups"].push_back(json_of(group));
  for (const auto& [name, last, usual_gap_s, silent] : overview.machines)
    body["machines"].push_back({{"name", name},
                                {"last_run", describe(*last)},
                                {"usual_gap_s", usual_gap_s},
                                {"silent", silent}});
  return body;
}

}  // namespace torchgauge::server
