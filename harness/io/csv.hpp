#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace torchgauge {

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells;
};

struct CsvTable {
  char separator = ',';
  std::vector<CsvRow> titles;  ///< Rows above the header.
  CsvRow header;               ///< Spelt as keys: "Graph Breaks" is `graph_breaks`.
  std::vector<CsvRow> rows;    ///< None is empty, and each is as wide as the header.
};

/// Reads a table as people and spreadsheets save it. The header is the first row that has a cell
/// `key_column` beside another, and the comma, semicolon or tab that makes it so is the separator.
CsvTable parse_csv(std::string_view text, std::string_view file, std::string_view key_column);

/// A cell that a spreadsheet would run as a formula gets a leading apostrophe, which parse_csv
/// drops.
std::string format_csv(const CsvTable& table);
/// One line of the same.
std::string format_csv_row(const CsvRow& row, char separator = ',');

/// A whole number from 0. pandas writes a column of counts as 2.0 once a cell of it is blank.
std::optional<std::int64_t> parse_count(std::string_view cell);

}  // namespace torchgauge
