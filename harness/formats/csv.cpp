#include "harness/formats/csv.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>
#include <optional>

#include "harness/base/error.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxColumns = 1000;

bool looks_like_formula(std::string_view cell) {
  const std::size_t start = cell.find_first_not_of('\'');
  return start != std::string_view::npos && start == cell.find_first_of("=+-@");
}

struct Rows {
  std::vector<CsvRow> complete;
  CsvRow current;
  int line = 1;
  std::optional<int> bad_quote_line;
};

void end_cell(void* text, std::size_t size, void* state) {
  Rows& rows = *static_cast<Rows*>(state);
  std::string_view cell = trim({static_cast<const char*>(text), size});
  if (cell.starts_with('\'') && looks_like_formula(cell)) cell.remove_prefix(1);
  if (rows.current.cells.empty()) rows.current.line = rows.line;
  rows.current.cells.emplace_back(cell);
}

void end_row(int /*terminator*/, void* state) {
  Rows& rows = *static_cast<Rows*>(state);
  std::vector<std::string>& cells = rows.current.cells;
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  if (!cells.empty()) rows.complete.push_back(std::exchange(rows.current, {}));
}

Rows read_rows(std::string_view text, char separator) {
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
  const std::unique_ptr<csv_parser, decltype(&csv_free)> owner(&parser, csv_free);
  csv_set_delim(&parser, static_cast<unsigned char>(separator));

  // libcsv counts no lines, so it is fed a byte at a time.
  Rows rows;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (csv_parse(&parser, &text[i], 1, end_cell, end_row, &rows) != 1) {
      rows.bad_quote_line = rows.line;
      return rows;
    }
    if (text[i] == '\n' || (text[i] == '\r' && !text.substr(i).starts_with("\r\n"))) ++rows.line;
  }
  if (csv_fini(&parser, end_cell, end_row, &rows) != 0) {
    rows.bad_quote_line = rows.current.cells.empty() ? rows.line : rows.current.line;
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

std::string format_row(const CsvRow& row, char separator) {
  std::vector<std::string> cells = row.cells;
  for (std::string& cell : cells) {
    if (looks_like_formula(cell)) cell.insert(cell.begin(), '\'');
    if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) continue;
    std::string quoted(csv_write(nullptr, 0, cell.data(), cell.size()), '\0');
    csv_write(quoted.data(), quoted.size(), cell.data(), cell.size());
    cell = std::move(quoted);
  }
  return fmt::format("{}\n", fmt::join(cells, std::string(1, separator)));
}

}  // namespace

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
  for (const CsvRow& row : table.titles) text += format_row(row, table.separator);
  text += format_row(table.header, table.separator);
  for (const CsvRow& row : table.rows) text += format_row(row, table.separator);
  return text;
}

}  // namespace torchgauge
