#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "harness/results/run.hpp"

// What the terminal and Markdown tables have in common.

namespace torchgauge {

struct Column {
  std::string title;
  bool numeric = false;
  std::size_t width = 0;
  std::function<std::string(const Result&)> cell;
  std::size_t rank = 0;  ///< A narrow table leaves out the highest first, and never 0.
};

struct TableLayout {
  std::vector<Column> columns;
  std::string constants;     ///< What every row shares, said once in place of a column.
  std::size_t left_out = 0;  ///< Columns that there was no room for.
};

/// A column for each trait that tells the cases apart, and for each metric that they can have.
/// Results are not needed, so rows can print as they end.
TableLayout lay_out_results(std::span<const Series> cases, bool with_verdicts);

/// The layout for a whole run, with the metrics that it has.
TableLayout lay_out_run(const Run& run);

}  // namespace torchgauge
