#include "harness/report/terminal.hpp"

#include <unistd.h>

#include <algorithm>

#include "harness/base/system.hpp"
#include "harness/report/cells.hpp"
#include "harness/report/explanations.hpp"
#include "harness/report/report.hpp"
#include "harness/report/run_notes.hpp"

namespace torchgauge {
namespace {

std::string line(const TableLayout& layout,
                 const std::function<std::string(const Column&)>& text_of) {
  std::string text;
  for (const Column& column : layout.columns)
    text += padded(text_of(column), column.width, column.numeric) + "  ";
  return text.erase(text.find_last_not_of(' ') + 1) + "\n";
}

}  // namespace

std::string padded(const std::string& cell, std::size_t width, bool numeric) {
  const std::string padding(width - std::min(width, display_width(cell)), ' ');
  return numeric ? padding + cell : cell + padding;
}

std::size_t table_width() {
  const auto asked = parse_integer(environment_variable("COLUMNS").value_or("")).value_or(0);
  return asked > 0 ? static_cast<std::size_t>(asked)
                   : terminal_columns(STDOUT_FILENO).value_or(100);
}

TableLayout fitted(TableLayout layout, std::size_t width) {
  std::vector<Column>& columns = layout.columns;
  std::size_t used = 2 * (columns.size() - 1);
  for (const Column& column : columns) used += column.width;
  while (used > width) {
    const auto least = std::ranges::max_element(columns, {}, &Column::rank);
    if (least->rank == 0) break;
    used -= least->width + 2;
    columns.erase(least);
    ++layout.left_out;
  }
  return layout;
}

std::string terminal_head(const TableLayout& layout) {
  return layout.constants + "\n\n" +
         line(layout, [](const Column& column) { return column.title; });
}

std::string terminal_row(const TableLayout& layout, const Result& result) {
  return line(layout, [&](const Column& column) { return column.cell(result); });
}

std::string terminal_foot(const TableLayout& layout, const Run& run) {
  std::string text;
  if (layout.left_out > 0)
    text = fmt::format("--format wide shows {}\n", counted(layout.left_out, "more column"));
  for (const std::string& note : run_notes(run)) text += note + "\n";
  return (text.empty() ? "" : "\n" + text) + report_for_terminal(explanations_of(run)) + "\n" +
         describe_tally(tally(run)) + "\n";
}

std::string format_terminal(const Run& run, std::size_t width) {
  TableLayout layout = lay_out_run(run);
  for (Column& column : layout.columns) {
    column.width = display_width(column.title);
    for (const Result& result : run.results)
      column.width = std::max(column.width, display_width(column.cell(result)));
  }
  layout = fitted(std::move(layout), width);
  std::string text = describe_run(run.info) + "\n" + terminal_head(layout);
  for (const Result& result : run.results) text += terminal_row(layout, result);
  return text + terminal_foot(layout, run);
}

}  // namespace torchgauge
