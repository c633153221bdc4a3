#include "harness/report/markdown.hpp"

#include "harness/report/columns.hpp"
#include "harness/report/explanations.hpp"
#include "harness/report/run_notes.hpp"

namespace torchgauge {

std::string escape_markdown(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (std::string_view("\\`*_[]<>|&~$").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
    // A joiner of no width keeps a name from mentioning someone in a comment.
    if (c == '@') escaped += "&#8288;";
  }
  return escaped;
}

std::string format_markdown(const Run& run) {
  const TableLayout layout = lay_out_run(run);
  const auto line = [&](const auto& text_of) {
    std::string text = "|";
    for (const Column& column : layout.columns) text += fmt::format(" {} |", text_of(column));
    return text + "\n";
  };

  std::string text =
      fmt::format("**{}**\n\n{}; {}\n\n", describe_tally(tally(run)),
                  escape_markdown(describe_run(run.info)), escape_markdown(layout.constants));
  text += line([](const Column& column) { return escape_markdown(column.title); });
  text += line([](const Column& column) { return column.numeric ? "---:" : "---"; });
  for (const Result& result : run.results) {
    text += line([&](const Column& column) { return escape_markdown(column.cell(result)); });
  }
  const std::vector<std::string> notes = run_notes(run);
  if (!notes.empty()) text += '\n';
  for (const std::string& note : notes) text += fmt::format("- Case {}\n", escape_markdown(note));
  return text + report_in_markdown(explanations_of(run));
}

}  // namespace torchgauge
