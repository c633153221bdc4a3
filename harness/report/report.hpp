#pragma once

#include <string>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge {

struct Heading {
  std::string title;
  bool numeric = false;
  JSON_FIELDS(title, numeric)
};

struct Section {
  std::string title;
  std::vector<Heading> headings;
  std::vector<std::vector<std::string>> rows;  ///< With none, the section is left out.
  JSON_FIELDS(title, headings, rows)
};

/// Lines that are shown as they are, such as code.
struct Listing {
  std::string title;
  std::string text;
  JSON_FIELDS(title, text)
};

/// Findings in plain text, to be laid out for a terminal or as Markdown.
struct Report {
  std::string headline;  ///< Empty in a part that continues another.
  std::vector<std::string> facts;
  std::vector<Section> sections;
  std::vector<std::string> notes;
  std::vector<Listing> listings;
  std::vector<Report> parts;  ///< That follow it.
  JSON_OPTIONAL_FIELDS(headline, facts, sections, notes, listings, parts)
};

std::string report_for_terminal(const Report& report);

/// Long sections are cut short, so that it fits in a pull request's comment.
std::string report_in_markdown(const Report& report);

/// A ratio as a change, such as "+5.2%".
std::string format_change(double ratio);

/// Such as "1 case" and "2 cases".
std::string counted(std::size_t count, std::string_view noun);

}  // namespace torchgauge
