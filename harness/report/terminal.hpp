#pragma once

#include <string>

#include "harness/report/columns.hpp"

namespace torchgauge {

/// Numbers go to the right.
std::string padded(const std::string& cell, std::size_t width, bool numeric);

/// The three parts of a table, for printing rows as they end.
std::string terminal_head(const TableLayout& layout);
std::string terminal_row(const TableLayout& layout, const Result& result);
std::string terminal_foot(const Run& run);

std::string format_terminal(const Run& run);

}  // namespace torchgauge
