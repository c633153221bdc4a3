#pragma once

#include <limits>
#include <string>

#include "harness/report/columns.hpp"

namespace torchgauge {

/// Numbers go to the right.
std::string padded(const std::string& cell, std::size_t width, bool numeric);

/// $COLUMNS, or else the width of the terminal on standard output, or else 100.
std::size_t table_width();
inline constexpr std::size_t kAnyWidth = std::numeric_limits<std::size_t>::max();

/// Without the columns that matter least, until it is no wider than `width` or no more can go.
TableLayout fitted(TableLayout layout, std::size_t width);

/// The three parts of a table, for printing rows as they end.
std::string terminal_head(const TableLayout& layout);
std::string terminal_row(const TableLayout& layout, const Result& result);
std::string terminal_foot(const TableLayout& layout, const Run& run);

std::string format_terminal(const Run& run, std::size_t width = kAnyWidth);

}  // namespace torchgauge
