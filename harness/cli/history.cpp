#include "harness/cli/history_rows.hpp"
#include "harness/report/cells.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge::cli {
namespace {

/// The few columns that fit a screen.
class HistoryTable {
 public:
  void add(const RunInfo& run, const FlatRow& row) {
    const Result& result = row.result;
    const auto speedup = result.metrics.get(kSpeedup);
    const auto latency = result.metrics.get(kLatency);
    series_.push_back(result.series);
    rows_.push_back({run.id, run.started_at.substr(0, 10), run.commit.substr(0, 10), run.branch,
                     machine_of(result, run), "", speedup ? format_speedup(*speedup) : "-",
                     latency ? format_estimate(kLatency, *latency) : "-",
                     std::string(row.status()) + format_caveats(row.caveats)});
  }

  Report finish() {
    constexpr std::size_t kCaseColumn = 5;
    const SeriesNames names(series_);
    for (std::size_t i = 0; i < rows_.size(); ++i) rows_[i][kCaseColumn] = names(series_[i]);
    return {.headline = counted(series_.size(), "result"),
            .sections = {{.title = "Oldest first",
                          .headings = {{"run"},
                                       {"date"},
                                       {"commit"},
                                       {"branch"},
                                       {"machine"},
                                       {"case"},
                                       {"Speedup [95%]", true},
                                       {"Latency ms", true},
                                       {"status"}},
                          .rows = std::move(rows_)}},
            .notes = {"--format csv has every metric."}};
  }

 private:
  std::vector<Series> series_;
  std::vector<std::vector<std::string>> rows_;
};

std::string json_items(const RunInfo& run, std::span<const FlatRow> rows) {
  std::string text;
  for (const FlatRow& row : rows)
    text += (text.empty() ? "" : ",") + dump_json(flat_object(run, row));
  return text;
}

/// CSV and JSON are printed a run at a time, since a history may have millions of rows.
void print_history(const HistoryFilter& filter, const Source& source, const std::string& format) {
  HistoryTable table;
  bool is_empty = true;
  filter.for_each_run(source, [&](const RunInfo& run, std::span<const FlatRow> rows) {
    const bool is_first = std::exchange(is_empty, false);
    if (format == "csv") {
      print((is_first ? flat_csv_header() : "") + flat_csv_lines(run, rows));
    } else if (format == "json") {
      print((is_first ? R"({"rows":[)" : ",") + json_items(run, rows));
    } else {
      for (const FlatRow& row : rows) table.add(run, row);
    }
  });
  if (is_empty) {
    throw InputError("{0}: no stored case matches; `torchgauge history {0}` lists them all",
                     source.flag());
  }
  if (format == "json") {
    print("]}\n");
  } else if (format != "csv") {
    print_report(format, table.finish(), {});
  }
}

}  // namespace

Action declare_history(CLI::App& app) {
  struct Flags {
    HistoryFilter filter;
    Source source;
    std::string format = "table";
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Print a row for each case of each stored run, oldest first");
  flags->filter.declare(app);
  flags->source.declare(app);
  app.add_option("--format", flags->format, "table, csv, json or markdown")->capture_default_str();

  return [flags](const Invocation& /*invocation*/) {
    const std::vector<std::string_view> names{"table", "csv", "json", "markdown"};
    print_history(flags->filter, flags->source,
                  std::string(names.at(find_name("--format", flags->format, names))));
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
