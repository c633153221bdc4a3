#include "harness/report/flat_rows.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "harness/io/csv.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

/// Such as "shapes=static, tf32=true".
std::string settings_text(const Json& settings) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : settings.items())
    parts.push_back(name + "=" + (value.is_string() ? value.get<std::string>() : dump_json(value)));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// Calls `visit(name, value)` for each column. web/src/results/csv.ts has the same names.
void for_each_flat_cell(const RunInfo& run, const FlatRow& row,
                        const std::function<void(std::string_view, const Json&)>& visit) {
  const Result& result = row.result;
  const Series& series = result.series;
  const auto text = [&](std::string_view name, std::string_view value) {
    visit(name, value.empty() ? Json() : Json(value));
  };
  const auto size = [&](std::string_view name, std::int64_t value) {
    visit(name, value == 0 ? Json() : Json(value));
  };
  text("run", run.id);
  text("started_at", run.started_at == kUnknownWord ? "" : run.started_at);
  text("commit", run.commit);
  text("branch", run.branch);
  text("torch", run.versions.contains("torch") ? run.versions.at("torch") : "");
  text("machine", machine_of(result, run));
  // The hardware of a missing case, which is part of its id, may not be known.
  text("series_id", row.is_missing ? "" : series_id(machine_of(result, run), series));
  text("model", series.model);
  text("weights", name_of(series.weights));
  text("backend", series.backend);
  text("variant", series.variant);
  text("baseline", series.baseline);
  text("mode", name_of(series.mode));
  text("device", name_of(series.device));
  text("device_name", series.device_name);
  text("dtype", name_of(series.dtype));
  size("threads", series.threads);
  size("batch_size", series.batch_size);
  size("prompt_tokens", series.prompt_tokens);
  size("new_tokens", series.new_tokens);
  text("config", series.config.empty() ? "" : settings_text(Json::parse(series.config)));
  text("options", settings_text(series.options));
  text("status", row.status());
  visit("verdict", result.verdict);
  visit("ab_verdict", row.ab_verdict);
  visit("disturbed", result.disturbed);
  visit("compile_cache", result.compile_cache);
  for (const Metric& metric : kMetrics) {
    const std::optional<Estimate> estimate = result.metrics.get(metric);
    const std::optional<Interval> interval = estimate.value_or(Estimate{}).interval;
    visit(metric.name, estimate ? Json(estimate->value) : Json());
    visit(fmt::format("{}_low", metric.name), interval ? Json(interval->low) : Json());
    visit(fmt::format("{}_high", metric.name), interval ? Json(interval->high) : Json());
  }
  visit("message", result.message);
  text("caveats", fmt::format("{}", fmt::join(row.caveats, ", ")));
  text("warnings", fmt::format("{}", fmt::join(result.warnings, "\n")));
}

std::string flat_cell_text(const Json& value) {
  if (value.is_null()) return "";
  // By way of JSON, since one byte that is not UTF-8 would make the whole file unreadable.
  if (value.is_string()) return Json::parse(dump_json(value));
  if (value.is_number_integer()) return dump_json(value);
  const double number = value;
  return std::isfinite(number) ? fmt::format("{}", number) : "";
}

}  // namespace

std::vector<FlatRow> flat_rows(const Run& run) {
  std::vector<FlatRow> rows;
  rows.reserve(run.results.size() + run.missing.size());
  for (const Result& result : run.results) {
    rows.push_back({.result = result,
                    .caveats = caveats_of(result),
                    .ab_verdict = result.ab ? std::optional(result.ab->verdict) : std::nullopt});
  }
  for (const Series& series : run.missing)
    rows.push_back({.result = {.series = series}, .is_missing = true});
  return rows;
}

Json flat_object(const RunInfo& run, const FlatRow& row) {
  Json object;
  for_each_flat_cell(run, row,
                     [&](std::string_view name, const Json& value) { object[name] = value; });
  return object;
}

std::string flat_csv_header() {
  CsvRow header;
  for_each_flat_cell({}, {},
                     [&](std::string_view name, const Json&) { header.cells.emplace_back(name); });
  return format_csv_row(header);
}

std::string flat_csv_lines(const RunInfo& run, std::span<const FlatRow> rows) {
  std::string text;
  for (const FlatRow& row : rows) {
    CsvRow line;
    for_each_flat_cell(run, row, [&](std::string_view, const Json& value) {
      line.cells.push_back(flat_cell_text(value));
    });
    text += format_csv_row(line);
  }
  return text;
}

std::string format_flat_csv(const Run& run) {
  return flat_csv_header() + flat_csv_lines(run.info, flat_rows(run));
}

}  // namespace torchgauge
