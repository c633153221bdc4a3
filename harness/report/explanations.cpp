#include "harness/report/explanations.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/report/cells.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge {
namespace {

std::string bar_of(double share) {
  constexpr double kCells = 10;
  std::string bar;
  for (auto cells = std::lround(kCells * std::min(1.0, std::abs(share))); cells > 0; --cells)
    bar += share > 0 ? "█" : "░";
  return bar;
}

std::string milliseconds(double ms) { return format_value(kLatency, ms); }

std::string signed_ms(double ms) { return (ms < 0 ? "-" : "+") + milliseconds(std::abs(ms)); }

std::string short_name_of(const ExplainedOperator& row) {
  constexpr std::size_t kLongest = 44;
  return row.name.size() > kLongest ? row.name.substr(0, kLongest - 3) + "..." : row.name;
}

std::string calls_of(const ExplainedOperator& row) {
  if (row.kind == OperatorKind::kHost) return "";
  const std::string head = fmt::format("{:.0f}", row.head_calls);
  const std::string base = fmt::format("{:.0f}", row.base_calls.value_or(row.head_calls));
  return base == head ? head : base + " → " + head;
}

Section time_section(std::span<const ExplainedOperator> rows, double latency_ms) {
  Section section{
      .title = "Where the time goes",
      .headings = {{"operator"}, {"module"}, {"calls", true}, {"ms", true}, {"share", true}, {""}}};
  for (const ExplainedOperator& row : rows) {
    const std::string reach =
        row.high_ms && row.head_ms > 0
            ? fmt::format(" ±{:.0f}%", 100 * (*row.high_ms - row.head_ms) / row.head_ms)
            : "";
    section.rows.push_back({short_name_of(row), row.module, calls_of(row),
                            milliseconds(row.head_ms) + reach,
                            fmt::format("{:.1f}%", 100 * row.head_ms / latency_ms),
                            bar_of(row.head_ms / rows.front().head_ms)});
  }
  return section;
}

Section difference_section(std::span<const ExplainedOperator> rows) {
  Section section{.title = "The largest differences, in ms; * marks a cause",
                  .headings = {{""},
                               {"operator"},
                               {"module"},
                               {"calls", true},
                               {"base", true},
                               {"change", true},
                               {"interval"},
                               {""}}};
  const double largest = std::abs(rows.front().difference_ms());
  for (const ExplainedOperator& row : rows) {
    section.rows.push_back(
        {row.is_cause ? "*" : "", short_name_of(row), row.module, calls_of(row),
         milliseconds(row.base_ms.value_or(0)), signed_ms(row.difference_ms()),
         row.low_ms && row.high_ms
             ? fmt::format("[{}, {}]", signed_ms(*row.low_ms), signed_ms(*row.high_ms))
             : "unknown",
         bar_of(largest > 0 ? row.difference_ms() / largest : 0)});
  }
  return section;
}

std::string describe_change(const Explanation& explanation, double base_ms, double head_ms) {
  const auto causes = static_cast<std::size_t>(
      std::ranges::count_if(explanation.operators, &ExplainedOperator::is_cause));
  std::string finding = "no operator stands out from the noise";
  if (!explanation.operators.front().low_ms) finding = "there are too few runs to know the noise";
  if (const auto percent = explanation.explained_percent)
    finding = fmt::format("{} account{} for {:.0f}% of that", counted(causes, "cause"),
                          causes == 1 ? "s" : "", *percent);
  return fmt::format("{} → {} ms ({}); {}", milliseconds(base_ms), milliseconds(head_ms),
                     format_change(head_ms / base_ms), finding);
}

std::vector<std::string> what_else_changed(const Explanation& explanation,
                                           std::span<const ExplainedOperator> rows) {
  constexpr std::size_t kMostNames = 6;
  std::vector<std::string> notes;
  const auto add = [&](std::string_view title, const std::vector<std::string>& names) {
    const std::size_t shown = std::min(names.size(), kMostNames);
    if (shown == 0) return;
    notes.push_back(
        fmt::format("{}: {}{}", title, fmt::join(std::span(names).first(shown), "; "),
                    shown < names.size() ? fmt::format("; {} more", names.size() - shown) : ""));
  };
  for (const ExplainedOperator& row : rows) {
    add("Appeared", row.appeared);
    add("Went", row.went);
  }
  add("New fallbacks", explanation.new_fallbacks);
  for (const auto& [reason, file, line] : explanation.new_graph_breaks)
    notes.push_back(fmt::format("New graph break: {}{}", reason.substr(0, reason.find('\n')),
                                file ? fmt::format(", at {}:{}", *file, line.value_or(0)) : ""));
  return notes;
}

}  // namespace

Report report_of(const std::string& subject, const Explanation& explanation,
                 std::size_t most_rows) {
  Report report{.headline = subject};
  for (const auto& [title, text] :
       {std::pair("Stage: ", explanation.stage), std::pair("Subsystem: ", explanation.subsystem),
        std::pair("Module: ", explanation.module), std::pair("Script: ", explanation.script),
        std::pair("", explanation.message)}) {
    if (text) report.facts.push_back(title + *text);
  }
  const auto rows =
      std::span(explanation.operators).first(std::min(most_rows, explanation.operators.size()));
  if (rows.empty() || explanation.head_ms <= 0) return report;
  const double head_ms = explanation.head_ms.value_or(0);
  if (explanation.base_ms > 0) {
    report.facts.push_back(describe_change(explanation, explanation.base_ms.value_or(0), head_ms));
    report.sections.push_back(difference_section(rows));
    report.notes = what_else_changed(explanation, rows);
  } else {
    report.sections.push_back(time_section(rows, head_ms));
  }
  if (explanation.code_diff)
    report.listings.push_back({.title = "The top kernel's code", .text = *explanation.code_diff});
  return report;
}

Report explanations_of(const Run& run) {
  Report report;
  const SeriesNames names(run.cases());
  for (const Result& result : run.results) {
    if (result.explanation)
      report.parts.push_back(report_of(names(result.series), *result.explanation));
  }
  return report;
}

}  // namespace torchgauge
