#include "harness/formats/markdown.hpp"

#include "harness/formats/columns.hpp"

namespace torchgauge {
namespace {

std::string escape(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string format_markdown(const Run& run) {
  const TableLayout layout = lay_out_run(run);
  const auto line = [&](const auto& text_of) {
    std::string text = "|";
    for (const Column& column : layout.columns) text += fmt::format(" {} |", text_of(column));
    return text + "\n";
  };

  std::string text = fmt::format("**{}**\n\n{}; {}\n\n", describe_tally(tally(run)),
                                 escape(describe_run(run.info)), escape(layout.constants));
  text += line([](const Column& column) { return escape(column.title); });
  text += line([](const Column& column) { return column.numeric ? "---:" : "---"; });
  for (const Result& result : run.results) {
    text += line([&](const Column& column) { return escape(column.cell(result)); });
  }
  const std::vector<std::string> notes = run_notes(run);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += fmt::format("- Case {}\n", escape(note));
  return text;
}

}  // namespace torchgauge
