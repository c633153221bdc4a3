#include "harness/io/csv.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <cmath>
#include <iomanip>
#include <optional>
#include <sstream>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxColumns = 1000;

/// Also after the blanks that a spreadsheet strips, and in full-width forms.
bool looks_like_formula(std::string_view cell) {
  const auto take = [&](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) {
      if (!cell.starts_with(start)) return false;
      cell.remove_prefix(start.size());
      return true;
    });
  };
  while (take({"'", " ", "\t", "\r", "\n", "\v", "\f", "\u00A0", "\u3000", "\uFEFF"})) {
  }
  return take({"=", "+", "-", "@", "＝", "＋", "－", "＠"});
}

struct Rows {
  std::vector<CsvRow> complete;
  std::optional<int> bad_quote_line;
};

/// RFC 4180, with blanks allowed around a quoted cell. A row that it takes leaves `rest`.
std::optional<std::vector<std::string>> take_cells(std::string_view& rest, char separator) {
  namespace x3 = boost::spirit::x3;
  const auto blanks = x3::omit[*((x3::lit(' ') | '\t') - separator)];
  const auto quoted = '"' >> *(~x3::char_('"') | ('"' >> x3::char_('"'))) >> '"';
  const auto bare = *(x3::char_ - '"' - separator - x3::eol);
  std::vector<std::string> cells;
  const auto* at = rest.begin();
  do {
    std::string& cell = cells.emplace_back();
    if (!x3::parse(at, rest.end(), blanks >> quoted >> blanks, cell))
      x3::parse(at, rest.end(), bare, cell.erase());
  } while (x3::parse(at, rest.end(), x3::lit(separator)));
  if (!x3::parse(at, rest.end(), x3::eol | x3::eoi)) return std::nullopt;
  rest = {at, rest.end()};
  return cells;
}

int line_breaks(std::string_view text) {
  int count = 0;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++count;
  }
  return count;
}

Rows read_rows(std::string_view text, char separator) {
  Rows rows;
  for (int line = 1; !text.empty();) {
    const std::string_view before = text;
    std::optional<std::vector<std::string>> cells = take_cells(text, separator);
    if (!cells) {
      rows.bad_quote_line = line;
      break;
    }
    for (std::string& cell : *cells) {
      cell = std::string(trim(cell));
      if (cell.starts_with('\'') && looks_like_formula(cell)) cell.erase(0, 1);
    }
    while (!cells->empty() && cells->back().empty()) cells->pop_back();
    if (!cells->empty()) rows.complete.push_back({.line = line, .cells = *std::move(cells)});
    line += line_breaks(before.substr(0, before.size() - text.size()));
  }
  return rows;
}

void check_shape(CsvTable& table, std::string_view file) {
  std::vector<std::string>& columns = table.header.cells;
  if (columns.size() > kMaxColumns) {
    throw InputError("{}:{}: more than {} columns", file, table.header.line, kMaxColumns);
  }
  std::ranges::transform(columns, columns.begin(), as_key);
  for (const std::string& column : columns) {
    if (!column.empty() && std::ranges::count(columns, column) > 1) {
      throw InputError("{}:{}: the column \"{}\" appears twice", file, table.header.line, column);
    }
  }
  for (CsvRow& row : table.rows) {
    if (row.cells.size() > columns.size()) {
      throw InputError(
          "{}:{}: {} cells under a header of {}; quote any cell that holds the separator", file,
          row.line, row.cells.size(), columns.size());
    }
    row.cells.resize(columns.size());
  }
}

}  // namespace

std::string format_csv_row(const CsvRow& row, char separator) {
  std::vector<std::string> cells = row.cells;
  for (std::string& cell : cells) {
    if (looks_like_formula(cell) && !parse_number(cell)) cell.insert(cell.begin(), '\'');
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) continue;
    cell = (std::ostringstream() << std::quoted(cell, '"', '"')).str();
  }
  return fmt::format("{}\n", fmt::join(cells, std::string(1, separator)));
}

CsvTable parse_csv(std::string_view text, std::string_view file, std::string_view key_column) {
  const auto is_header = [&](const CsvRow& row) {
    return row.cells.size() > 1 && std::ranges::count(row.cells, key_column, lower_case) > 0;
  };
  for (const char separator : {',', ';', '\t'}) {
    const Rows rows = read_rows(text, separator);
    const auto header = std::ranges::find_if(rows.complete, is_header);
    if (header == rows.complete.end()) continue;
    if (rows.bad_quote_line) {
      throw InputError("{}:{}: a quote is not closed, or not doubled inside a quoted cell", file,
                       *rows.bad_quote_line);
    }
    CsvTable table{.separator = separator,
                   .titles = {rows.complete.begin(), header},
                   .header = *header,
                   .rows = {header + 1, rows.complete.end()}};
    check_shape(table, file);
    return table;
  }
  throw InputError(
      "{}: no header row with a \"{}\" column; separate cells with commas, semicolons or tabs",
      file, key_column);
}

std::string format_csv(const CsvTable& table) {
  std::string text;
  for (const CsvRow& row : table.titles) text += format_csv_row(row, table.separator);
  text += format_csv_row(table.header, table.separator);
  for (const CsvRow& row : table.rows) text += format_csv_row(row, table.separator);
  return text;
}

std::optional<std::int64_t> parse_count(std::string_view cell) {
  const auto number = parse_number(cell);
  if (!number || *number < 0 || *number > 1e15 || *number != std::floor(*number))
    return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

}  // namespace torchgauge
