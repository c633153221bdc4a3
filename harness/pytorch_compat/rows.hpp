#pragma once

#include <vector>

#include "harness/pytorch_compat/facts.hpp"
#include "harness/pytorch_compat/sheet.hpp"
#include "harness/results/run_documents.hpp"

// The rows of PyTorch's files, and the results that they stand for.
namespace torchgauge {

struct StatedRow {
  SheetRow row;
  Facts facts;      ///< What the file's content says beside the cells.
  std::string job;  ///< Rows of different jobs are never in one run.
};

std::vector<StatedRow> rows_of_sheet(const Sheet& sheet);

/// The benchmark database has a record for each cell.
std::vector<StatedRow> rows_of_records(const std::vector<PlacedJson>& records);

/// What no fact says is unknown.
Result result_of_row(const SheetRow& row, const Facts& facts);

}  // namespace torchgauge
