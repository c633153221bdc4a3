#include "harness/report/terminal.hpp"

#include <algorithm>

#include "harness/report/cells.hpp"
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

std::string terminal_head(const TableLayout& layout) {
  return layout.constants + "\n\n" +
         line(layout, [](const Column& column) { return column.title; });
}

std::string terminal_row(const TableLayout& layout, const Result& result) {
  return line(layout, [&](const Column& column) { return column.cell(result); });
}

std::string terminal_foot(const Run& run) {
  std::string text;
  for (const std::string& note : run_notes(run)) text += note + "\n";
  return (text.empty() ? "" : "\n" + text) + "\n" + describe_tally(tally(run)) + "\n";
}

std::string format_terminal(const Run& run) {
  TableLayout layout = lay_out_run(run);
  for (Column& column : layout.columns) {
    for (const Result& result : run.results)
      column.width = std::max(column.width, display_width(column.cell(result)));
  }
  std::string text = describe_run(run.info) + "\n" + terminal_head(layout);
  for (const Result& result : run.results) text += terminal_row(layout, result);
  return text + terminal_foot(run);
}

}  // namespace torchgauge
