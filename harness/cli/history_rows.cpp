#include "harness/cli/history_rows.hpp"

#include <set>

#include "harness/base/dates.hpp"
#include "harness/results/run_dates.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/timeline.hpp"

namespace torchgauge::cli {
namespace {

/// Calls `take` with each page of a route's list.
void for_each_page(const server::Client& client, const std::string& route,
                   std::map<std::string, std::string> parameters,
                   const std::function<void(const Json&)>& take) {
  constexpr std::size_t kPage = 1000;
  parameters["limit"] = std::to_string(kPage);
  for (std::size_t offset = 0, total = 1; offset < total; offset += kPage) {
    parameters["offset"] = std::to_string(offset);
    const Json page = client.get(route, parameters);
    total = page.at("total");
    take(page);
  }
}

/// Oldest first.
std::vector<RunInfo> served_runs(const server::Client& client) {
  std::vector<RunInfo> runs;
  std::set<std::string> seen;  // A run that arrives meanwhile pushes another onto the next page.
  for_each_page(client, "runs", {}, [&](const Json& page) {
    for (const Json& run : page.at("runs")) {
      if (seen.insert(run.at("id").get<std::string>()).second) runs.push_back(run.get<RunInfo>());
    }
  });
  std::ranges::reverse(runs);
  return runs;
}

std::vector<FlatRow> served_rows(const server::Client& client, const std::string& run,
                                 const std::string& model) {
  std::vector<FlatRow> rows;
  Run rest;
  for_each_page(client, "results", {{"run", run}, {"model", model}}, [&](const Json& page) {
    for (const Json& row : page.at("results")) {
      rows.push_back({.result = row.get<Result>(),
                      .caveats = row.at("caveats").get<std::vector<std::string>>(),
                      .ab_verdict = row.contains("ab_verdict")
                                        ? std::optional(row.at("ab_verdict").get<AbVerdict>())
                                        : std::nullopt});
    }
    page.at("missing").get_to(rest.missing);
  });
  std::ranges::move(flat_rows(rest), std::back_inserter(rows));
  return rows;
}

}  // namespace

void HistoryFilter::declare(CLI::App& app) {
  for (const char* field : {"model", "backend", "mode", "device", "dtype", "machine", "branch"}) {
    add_repeated_option(app, fmt::format("--{}", field), lists_[field],
                        fmt::format("Only this {}, or any of a comma list", field))
        ->type_name("LIST");
  }
  const auto add_date = [&](const std::string& flag, std::string& bound, const std::string& help) {
    const auto take = [flag, &bound](const std::string& given) {
      const std::optional<std::string> parsed = parse_time_or_day(given);
      if (!parsed) throw InputError("{}: \"{}\" is not a date such as 2026-12-25", flag, given);
      bound = *parsed;
    };
    app.add_option_function<std::string>(flag, take, help)->type_name("DATE");
  };
  add_date("--since", since_, "Only the runs that started on this day or later, in UTC");
  add_date("--until", until_, "Likewise, on this day or earlier");
  add_selection_options(app, selection_);
}

bool HistoryFilter::allows(std::string_view field, std::string_view value) const {
  const std::vector<std::string>& lists = lists_.at(field);
  // A name may have a comma in it.
  return lists.empty() || std::ranges::any_of(lists, [&](const std::string& list) {
           return list == value || std::ranges::count(split(list, ','), value, trim) > 0;
         });
}

bool HistoryFilter::allows(const Series& series, const std::string& machine) const {
  return allows("model", series.model) && allows("backend", series.backend) &&
         allows("mode", name_of(series.mode)) && allows("device", name_of(series.device)) &&
         allows("dtype", name_of(series.dtype)) && allows("machine", machine);
}

bool HistoryFilter::allows(const RunInfo& run) const {
  return allows("branch", run.branch) && PossibleDates::now().hold(run.started_at) &&
         started_between(run, since_, until_);
}

std::string HistoryFilter::only_model() const {
  const std::vector<std::string>& models = lists_.at("model");
  const bool is_one = models.size() == 1 && models.front().find(',') == std::string::npos;
  return is_one ? models.front() : "";
}

void HistoryFilter::for_each_run(const Source& source, const Visit& visit) const {
  const auto is_selected = selection_.compile();
  const auto hand_over = [&](const RunInfo& run, std::vector<FlatRow> rows) {
    std::erase_if(rows, [&](const FlatRow& row) {
      const Series& series = row.result.series;
      return !allows(series, machine_of(row.result, run)) || !is_selected(series);
    });
    if (!rows.empty()) visit(run, rows);
  };
  if (source.is_server()) {
    const server::Client client = source.client();
    for (const RunInfo& run : served_runs(client)) {
      if (allows(run)) hand_over(run, served_rows(client, run.id, only_model()));
    }
    return;
  }
  Store store = Store::open(source.db);
  const Transaction moment = store.snapshot();
  const Timeline timeline(store);
  for (const RunSummary* run : timeline.runs()) {
    if (!allows(run->info)) continue;
    std::vector<const Track*> tracks = timeline.tracks_of(*run);
    std::erase_if(tracks,
                  [&](const Track* track) { return !allows("model", track->series.model); });
    hand_over(run->info, flat_rows(store.load_briefly(*run, tracks)));
  }
}

}  // namespace torchgauge::cli
