#include "harness/pytorch_compat/sheet.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/pytorch_compat/number_style.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxSheetBytes = 16 << 20;

bool holds_words(std::string_view column) {
  return column == "name" || column == "tag" || column == "reason";
}

void settle_numbers(Sheet& sheet) {
  std::vector<std::pair<const SheetRow*, std::string*>> cells;
  NumberStyle style(sheet.table.separator);
  for (SheetRow& row : sheet.rows) {
    for (auto& [column, cell] : row.cells) {
      if (holds_words(column)) continue;
      cells.emplace_back(&row, &cell);
      style.learn(cell);
    }
  }
  for (const auto& [row, cell] : cells) {
    const std::optional<std::string> plain = style.plain(*cell);
    if (!plain) {
      throw InputError(
          "{}: the {} in \"{}\" could mark decimals or thousands; save the file with one decimal "
          "mark and no thousands separator",
          row->place, cell->find(',') == std::string::npos ? "point" : "comma", *cell);
    }
    *cell = *plain;
  }
}

}  // namespace

std::string SheetRow::cell(std::string_view column) const {
  const auto found = cells.find(column);
  return found == cells.end() ? "" : found->second;
}

bool Sheet::has(std::string_view column) const {
  return std::ranges::count(table.header.cells, column) > 0;
}

Sheet parse_sheet(std::string_view text, const std::string& file) {
  Sheet sheet{.file = file, .table = parse_csv(text, file, "name")};
  const std::vector<std::string>& columns = sheet.table.header.cells;
  for (const CsvRow& row : sheet.table.rows) {
    // Shards' files that were joined with `cat` repeat the header.
    if (std::ranges::equal(row.cells, columns, {}, as_key)) continue;
    SheetRow& named =
        sheet.rows.emplace_back(SheetRow{.place = fmt::format("{}:{}", file, row.line)});
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!columns[i].empty()) named.cells[columns[i]] = row.cells[i];
    }
  }
  settle_numbers(sheet);
  return sheet;
}

Sheet read_sheet(const fs::path& path) {
  return parse_sheet(read_text(path, kMaxSheetBytes), path.string());
}

void write_sheet(const fs::path& path, CsvTable table, const std::vector<SheetRow>& rows,
                 std::size_t gap) {
  std::vector<std::string>& columns = table.header.cells;
  for (const SheetRow& row : rows) {
    for (const auto& [column, cell] : row.cells) {
      if (!cell.empty() && std::ranges::count(columns, column) == 0) columns.push_back(column);
    }
  }
  table.rows.clear();
  for (const SheetRow& row : rows) {
    table.rows.resize(table.rows.size() + gap + 1);
    for (const std::string& column : columns) table.rows.back().cells.push_back(row.cell(column));
  }
  write_atomically(path, format_csv(table));
}

}  // namespace torchgauge
