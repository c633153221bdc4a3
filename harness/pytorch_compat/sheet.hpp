#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "harness/io/csv.hpp"

namespace torchgauge {

/// One model's row in a file of PyTorch's harness.
struct SheetRow {
  std::string place;
  std::map<std::string, std::string, std::less<>>
      cells;  ///< By column. Numbers have decimal points.

  /// Empty if it is blank, or if there is no such column.
  [[nodiscard]] std::string cell(std::string_view column) const;
};

/// A CSV of PyTorch's harness, of any vintage, and however a spreadsheet has saved it since.
struct Sheet {
  std::string file;
  CsvTable table;
  std::vector<SheetRow> rows;

  [[nodiscard]] bool has(std::string_view column) const;
};

Sheet parse_sheet(std::string_view text, const std::string& file);
Sheet read_sheet(const std::filesystem::path& path);

/// Replaces a file with these rows, in the table's columns and then any further ones. `gap` blank
/// lines go between rows.
void write_sheet(const std::filesystem::path& path, CsvTable table,
                 const std::vector<SheetRow>& rows, std::size_t gap = 0);

}  // namespace torchgauge
