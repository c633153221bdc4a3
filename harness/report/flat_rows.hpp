#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/results/run.hpp"

// A row for each case, with columns that are the same whatever the run has.
namespace torchgauge {

struct FlatRow {
  Result result;  ///< Of a missing case, only the series.
  bool is_missing = false;
  // Apart from the result, since a server's table has these without what they are made from.
  std::vector<std::string> caveats;
  std::optional<AbVerdict> ab_verdict;

  [[nodiscard]] std::string_view status() const {
    return is_missing ? "missing" : name_of(result.status);
  }
};

/// The results, and then the missing cases.
std::vector<FlatRow> flat_rows(const Run& run);

/// An object with every column. What was not measured is null.
Json flat_object(const RunInfo& run, const FlatRow& row);

std::string flat_csv_header();
std::string flat_csv_lines(const RunInfo& run, std::span<const FlatRow> rows);
/// The header and the lines.
std::string format_flat_csv(const Run& run);

}  // namespace torchgauge
