#include "harness/report/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/report/cells.hpp"
#include "harness/report/markdown.hpp"
#include "harness/report/terminal.hpp"

namespace torchgauge {
namespace {

std::vector<std::string> titles_of(const Section& section) {
  std::vector<std::string> titles(section.headings.size());
  std::ranges::transform(section.headings, titles.begin(), &Heading::title);
  return titles;
}

std::string aligned(const Section& section) {
  std::vector<std::vector<std::string>> rows{titles_of(section)};
  rows.insert(rows.end(), section.rows.begin(), section.rows.end());
  std::vector<std::size_t> widths(section.headings.size());
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row.at(i)));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < widths.size(); ++i)
      text += "  " + padded(printable(row[i]), widths[i], section.headings[i].numeric);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

/// Which is also how Markdown takes code.
std::string indented(const Listing& listing) {
  std::string text;
  for (const std::string& line : split(listing.text, '\n')) text += "    " + printable(line) + "\n";
  return text;
}

std::string markdown_row(std::vector<std::string> cells) {
  std::ranges::transform(cells, cells.begin(), escape_markdown);
  return fmt::format("| {} |\n", fmt::join(cells, " | "));
}

std::string markdown_table(const Section& section) {
  constexpr std::size_t kMaxRows = 40;
  std::string text = markdown_row(titles_of(section)) + "|";
  for (const Heading& heading : section.headings) text += heading.numeric ? " ---: |" : " --- |";
  text += '\n';
  const std::size_t shown = std::min(section.rows.size(), kMaxRows);
  for (std::size_t i = 0; i < shown; ++i) text += markdown_row(section.rows[i]);
  if (shown < section.rows.size())
    text +=
        fmt::format("\nAnd {} more, which `--format table` lists.\n", section.rows.size() - shown);
  return text;
}

}  // namespace

std::string report_for_terminal(const Report& report) {
  std::string text = report.headline.empty() ? "" : printable(report.headline) + "\n";
  if (text.empty() && !report.facts.empty()) text += '\n';
  for (const std::string& fact : report.facts) text += printable(fact) + "\n";
  for (const Section& section : report.sections) {
    if (!section.rows.empty()) text += fmt::format("\n{}\n{}", section.title, aligned(section));
  }
  if (!report.notes.empty()) text += '\n';
  for (const std::string& note : report.notes) text += printable(note) + "\n";
  for (const Listing& listing : report.listings)
    text += fmt::format("\n{}\n{}", printable(listing.title), indented(listing));
  for (const Report& part : report.parts) text += "\n" + report_for_terminal(part);
  return text;
}

std::string report_in_markdown(const Report& report) {
  std::string text =
      report.headline.empty() ? "" : fmt::format("**{}**\n", escape_markdown(report.headline));
  if (!report.facts.empty()) text += '\n';
  for (const std::string& fact : report.facts) text += fmt::format("- {}\n", escape_markdown(fact));
  for (const Section& section : report.sections) {
    if (!section.rows.empty())
      text +=
          fmt::format("\n#### {}\n\n{}", escape_markdown(section.title), markdown_table(section));
  }
  for (const std::string& note : report.notes) text += fmt::format("\n{}\n", escape_markdown(note));
  for (const Listing& listing : report.listings)
    text += fmt::format("\n#### {}\n\n{}", escape_markdown(listing.title), indented(listing));
  for (const Report& part : report.parts) text += "\n" + report_in_markdown(part);
  return text;
}

std::string format_change(double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace torchgauge
