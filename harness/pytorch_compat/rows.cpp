#include "harness/pytorch_compat/rows.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/pytorch_compat/pytorch_tables.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

/// The words that have no Status of their own, by how they start.
constexpr std::array<std::pair<std::string_view, Status>, 7> kOtherWords{{
    {"eager_variation", Status::kPass},
    {"not_bitwise_equivalent", Status::kFailAccuracy},
    {"fail_batch_invariance_at_", Status::kFailAccuracy},
    {"fail_to_run_at_batch_", Status::kFailToRun},
    {"warmup_failed", Status::kFailToRun},
    {"infra_error", Status::kFailToRun},
    {kNeverEnded, Status::kFailToRun},
}};

std::optional<Status> status_of_word(const std::string& cell) {
  const std::string word = lower_case(cell);
  for (const auto& [start, status] : kOtherWords) {
    if (word.starts_with(start)) return status;
  }
  const auto names = names_of(Status{});
  if (std::ranges::count(names, word, lower_case) == 0) return std::nullopt;
  return parse_name<Status>("status", word);
}

/// Its accuracy, unless the harness wrote a failure where a time belongs.
std::string status_word(const SheetRow& row) {
  for (const char* column : {"speedup", "abs_latency"}) {
    if (status_of_word(row.cell(column)).value_or(Status::kPass) != Status::kPass)
      return row.cell(column);
  }
  return row.cell("accuracy");
}

std::optional<double> number_in(const SheetRow& row, std::string_view column) {
  const std::string cell = lower_case(row.cell(column));
  if (cell.empty() || cell == "nan" || cell == "n/a" || cell == "none") return std::nullopt;
  if (const auto number = parse_number(cell)) return number;
  throw InputError("{}: \"{}\" is not a number", column, row.cell(column));
}

std::int64_t batch_size_in(const SheetRow& row) {
  const double size = number_in(row, "batch_size").value_or(0);
  if (size < 0 || size > 1e9 || size != std::floor(size))
    throw InputError("batch_size: \"{}\" is not a count", row.cell("batch_size"));
  return static_cast<std::int64_t>(size);
}

bool is_timed(const SheetRow& row) {
  return row.cells.contains("speedup") || row.cells.contains("abs_latency");
}

Series series_of(const SheetRow& row, const Facts& facts) {
  if (row.cell("name").empty()) throw InputError("the name is empty");
  std::vector<std::string> variant{facts.variant.value_or(""), row.cell("tag")};
  if (row.cells.contains("accuracy") && !is_timed(row)) variant.emplace_back(kAccuracyVariant);
  std::erase_if(variant,
                [](const std::string& part) { return part.empty() || part == Series{}.variant; });
  const std::string backend = facts.backend.value_or(std::string(kUnknownWord));
  return {
      .model = row.cell("name"),
      .weights = WeightsKind::kUnknown,
      .backend = backend == "eager" ? "dynamo_eager" : backend,
      .variant = variant.empty() ? Series{}.variant : fmt::format("{}", fmt::join(variant, "+")),
      .baseline = std::string(kPytorchBaseline),
      .mode = facts.mode.value_or(Mode::kUnknown),
      .device = facts.device.value_or(Device::kUnknown),
      .device_name = facts.device_name.value_or(""),
      .dtype = facts.dtype.value_or(Dtype::kUnknown),
      .batch_size = batch_size_in(row)};
}

void set_status(const SheetRow& row, Result& result) {
  if (const std::string word = status_word(row); !word.empty()) {
    const std::optional<Status> known = status_of_word(word);
    result.status = known ? *known : parse_name<Status>("accuracy", word);
    if (result.status != Status::kPass) {
      result.message = fmt::format("PyTorch's harness reported {}, with no cause", word);
      return;
    }
  } else if (row.cells.contains("accuracy") && !is_timed(row)) {
    throw InputError("the accuracy is empty");
  }
  if (!is_timed(row)) return;
  const auto speedup = number_in(row, "speedup");
  const auto latency = number_in(row, "abs_latency");
  if (speedup < 0 && speedup) throw InputError("speedup: {} is negative", *speedup);
  if (speedup.value_or(latency.value_or(0)) > 0) return;
  result.status = Status::kFailToRun;
  result.message = number_in(row, "batch_size") == 0
                       ? "a batch size of 0: it did not load, or timed out"
                       : "no speedup, or one of 0: it failed, with no cause given";
}

void set_metrics(const SheetRow& row, Result& result) {
  for (const auto& [column, cell] : row.cells) {
    if (column == "name" || column == "tag" || column == "batch_size") continue;
    const auto* known = std::ranges::find(kPytorchColumns, column, &PytorchColumn::name);
    // On a CPU, the harness's memory columns hold no amount of memory.
    if (known == kPytorchColumns.end() ||
        (known->metric.unit == "bytes" && result.series.device == Device::kCpu)) {
      if (const auto number = parse_number(cell)) result.metrics.set(column, {.value = *number});
      continue;
    }
    // A zero is a count, or else means that nothing was measured. Compile time may come out
    // negative.
    const auto number = number_in(row, column);
    if (number > 0 || (number == 0 && known->metric.unit == "count"))
      result.metrics.set(known->metric, number.value_or(0) * known->scale);
  }
}

}  // namespace

std::vector<StatedRow> rows_of_sheet(const Sheet& sheet) {
  if (!sheet.has("accuracy") && !sheet.has("speedup") && !sheet.has("abs_latency")) {
    throw InputError(
        "{}:{}: no \"accuracy\", \"speedup\" or \"abs_latency\" column, so it holds no results",
        sheet.file, sheet.table.header.line);
  }
  std::vector<StatedRow> rows;
  rows.reserve(sheet.rows.size());
  for (const SheetRow& row : sheet.rows) rows.push_back({.row = row});
  return rows;
}

Result result_of_row(const SheetRow& row, const Facts& facts) {
  Result result;
  within(row.place, [&] {
    result.series = series_of(row, facts);
    set_status(row, result);
    // A row that never loaded is padded with zeros, and so is a timed one that failed.
    const bool is_padded =
        result.status != Status::kPass && (is_timed(row) || number_in(row, "batch_size") == 0);
    if (!is_padded) set_metrics(row, result);
  });
  return result;
}

}  // namespace torchgauge
