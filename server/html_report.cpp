#include "server/html_report.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "harness/base/digest.hpp"
#include "harness/report/terminal.hpp"
#include "harness/results/run_json.hpp"
#include "server/pages.hpp"

namespace torchgauge::server {
namespace {

using boost::replace_all_copy;

std::string page_named(std::string_view name) {
  return std::string(std::ranges::find(pages(), name, &Page::name)->content);
}

std::string as_text(const std::string& text) {
  return replace_all_copy(replace_all_copy(text, "&", "&amp;"), "<", "&lt;");
}

std::string data_of(const Run& run, const std::string& filter_note) {
  Json data{{"run", run}, {"metrics", kMetrics}, {"filter_note", filter_note}};
  const SeriesNames names(run.cases());
  for (std::size_t i = 0; const Result& result : run.results) {
    Json& row = data["run"]["results"][i++];
    row.update(placed_series(machine_of(result, run.info), result.series, names));
    row.update(standing_of(result));
  }
  for (std::size_t i = 0; const Series& series : run.missing)
    data["run"]["missing"][i++] = named_series(series, names);
  return replace_all_copy(dump_json(data), "<", "\\u003c");
}

}  // namespace

std::string format_html(const Run& run, std::size_t all_cases) {
  const std::size_t cases = run.cases().size();
  const std::string filter_note =
      cases == all_cases
          ? ""
          : fmt::format("This report was filtered: it has {} of the run's {} cases.\n", cases,
                        all_cases);
  const std::string data = data_of(run, filter_note);
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src data:; base-uri 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{1} · torchgauge</title>
<link rel="icon" href="data:,">
<style nonce="{0}">{2}</style>
</head>
<body>
<div id="app"><pre>{3}</pre></div>
<script type="application/json" id="report">{4}</script>
<script type="module" nonce="{0}">{5}</script>
</body>
</html>
)",
                     digest(data), as_text(printable(run.info.id)), page_named("app.css"),
                     as_text(filter_note + format_terminal(run)), data,
                     replace_all_copy(page_named("app.js"), "</script", "<\\/script"));
}

}  // namespace torchgauge::server
