#pragma once

#include <string>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge {

struct Heading {
  std::string title;
  bool numeric = false;
};

struct Section {
  std::string title;
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows;  ///< With none, the section is left out.
};

/// Findings in plain text, to be laid out for a terminal or as Markdown.
struct Report {
  std::string headline;  ///< Empty in a part that continues another.
  std::vector<std::string> facts;
  std::vector<Section> sections;
  std::vector<std::string> notes;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Heading, title, numeric)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Section, title, headings, rows)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, headline, facts, sections, notes)

std::string report_for_terminal(const Report& report);

/// Long sections are cut short, so that it fits in a pull request's comment.
std::string report_in_markdown(const Report& report);

/// A ratio as a change, such as "+5.2%".
std::string format_change(double ratio);

/// Such as "1 case" and "2 cases".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace torchgauge
