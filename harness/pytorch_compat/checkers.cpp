#include "harness/pytorch_compat/checkers.hpp"

#include <algorithm>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"
#include "harness/pytorch_compat/flaky.hpp"

namespace torchgauge {
namespace {

constexpr std::array kCounters{"graph_breaks", "fallbacks_to_eager", "calls_captured"};

/// Each name's row, or null where the name repeats.
class RowsByName {
 public:
  explicit RowsByName(const Sheet& sheet) {
    for (const SheetRow& row : sheet.rows) {
      const auto [entry, is_new] = rows_.emplace(row.cell("name"), &row);
      if (!is_new || entry->first.empty()) entry->second = nullptr;
    }
  }
  [[nodiscard]] bool has(const std::string& name) const { return rows_.contains(name); }
  [[nodiscard]] const SheetRow* only(const std::string& name) const {
    return has(name) ? rows_.at(name) : nullptr;
  }

 private:
  std::map<std::string, const SheetRow*> rows_;
};

/// The index of each name's first row.
std::map<std::string, std::size_t> first_rows(const Sheet& sheet) {
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i < sheet.rows.size(); ++i) places.emplace(sheet.rows[i].cell("name"), i);
  return places;
}

std::string cell_of(const SheetRow* row, std::string_view column) {
  return row == nullptr ? "" : row->cell(column);
}

bool has_passed(const SheetRow& row) { return lower_case(row.cell("accuracy")) == "pass"; }

CheckLine accuracy_line(const std::string& model, const std::string& actual,
                        const std::string& expected, bool flaky) {
  const auto mismatch = [&](const char* verdict, bool fails) {
    return CheckLine{.model = model,
                     .verdict = verdict,
                     .fails = fails,
                     .column = "accuracy",
                     .actual = actual,
                     .expected = expected};
  };
  const bool passed = lower_case(actual) == "pass";
  if (actual.empty()) return mismatch("MISSING_ACCURACY", true);
  if (expected.empty()) return mismatch("MISSING_EXPECTED", true);
  if (lower_case(actual) == lower_case(expected))
    return {.model = model, .verdict = passed ? "PASS" : "XFAIL"};
  if (flaky) return mismatch(passed ? "PASS_BUT_FLAKY" : "FAIL_BUT_FLAKY", false);
  return mismatch(passed ? "IMPROVED" : "FAIL", true);
}

/// Absent where the counter is as expected, or is not checked.
std::optional<CheckLine> counter_line(const std::string& column, const SheetRow& actual,
                                      const SheetRow& expected, bool flaky) {
  constexpr double kLeastShareOfCalls = 0.95;
  CheckLine line{.model = actual.cell("name"),
                 .verdict = "INVALID",
                 .fails = true,
                 .column = column,
                 .actual = actual.cell(column),
                 .expected = expected.cell(column)};
  if (column != "graph_breaks" && (line.expected.empty() || !actual.cells.contains(column)))
    return std::nullopt;
  const auto found = parse_count(line.actual);
  const auto wanted = parse_count(line.expected);
  if (!found || !wanted) return line;
  const bool counts_calls = column == "calls_captured";
  if (counts_calls
          ? static_cast<double>(*found) >= kLeastShareOfCalls * static_cast<double>(*wanted)
          : *found == *wanted)
    return std::nullopt;
  line.verdict = fmt::format("{}{}", counts_calls || *found > *wanted ? "FAIL" : "IMPROVED",
                             flaky ? "_BUT_FLAKY" : "");
  line.fails = !flaky;
  line.actual = fmt::format("{}", *found);
  line.expected = fmt::format("{}", *wanted);
  return line;
}

/// Whether the row's run got as far as compiling, and did not fail as it was expected to.
bool needs_a_graph(const SheetRow& actual, const SheetRow& expected) {
  const std::string status = lower_case(actual.cell("accuracy"));
  // PyTorch's harness turns this model's differing eager runs into a pass.
  if (status == "pass") return actual.cell("name") != "mobilenet_v3_large";
  constexpr std::array kBeforeAnyGraph{"oom", "fail_to_run", "model_fail_to_load",
                                       "pass_due_to_skip", "timeout"};
  return status != lower_case(expected.cell("accuracy")) && !status.starts_with("eager_") &&
         std::ranges::count(kBeforeAnyGraph, status) == 0;
}

std::vector<CheckLine> counter_lines(const SheetRow& row, const SheetRow& expected, bool flaky) {
  const std::string model = row.cell("name");
  const bool needs_graph = needs_a_graph(row, expected);
  const std::string cell = row.cell("unique_graphs");
  const auto graphs = parse_count(cell);
  // The oldest files have no such column.
  const bool is_invalid =
      graphs ? needs_graph && graphs == 0 && parse_count(expected.cell("calls_captured")) != 0
             : !cell.empty() || (needs_graph && row.cells.contains("unique_graphs"));
  if (is_invalid)
    return {{.model = model,
             .verdict = "INVALID",
             .fails = true,
             .column = "unique_graphs",
             .actual = cell,
             .expected = "1 or more"}};

  const bool has_counts = needs_graph || graphs > 0;
  std::vector<CheckLine> lines;
  for (const char* column : kCounters) {
    const auto line = counter_line(column, row, expected, flaky);
    if (!line) continue;
    const bool is_malformed =
        !parse_count(line->expected) || (!line->actual.empty() && !parse_count(line->actual));
    if (has_counts || is_malformed) lines.push_back(*line);
  }
  if (!lines.empty()) return lines;
  if (!has_counts) return {{.model = model, .verdict = "EAGER_FAILED"}};
  return {{.model = model, .verdict = flaky ? "PASS_BUT_FLAKY" : "PASS"}};
}

bool worsens(const SheetRow& actual, const SheetRow& expected) {
  const std::string status = lower_case(actual.cell("accuracy"));
  if (status != "pass") return status != lower_case(expected.cell("accuracy"));
  // What did not pass before had no counts to keep to.
  if (expected.cells.contains("accuracy") && !has_passed(expected)) return false;
  return std::ranges::any_of(kCounters, [&](const char* column) {
    const auto line = counter_line(column, actual, expected, /*flaky=*/false);
    return line && line->verdict == "FAIL";
  });
}

}  // namespace

std::vector<CheckLine> check_accuracy(const Sheet& actual, const Sheet& expected) {
  const RowsByName found(actual);
  const RowsByName wanted(expected);
  std::vector<CheckLine> lines;
  for (const SheetRow& row : actual.rows) {
    const std::string model = row.cell("name");
    lines.push_back(accuracy_line(model, cell_of(found.only(model), "accuracy"),
                                  cell_of(wanted.only(model), "accuracy"),
                                  has_flaky_accuracy(model, expected.file)));
  }
  return lines;
}

std::vector<CheckLine> check_graph_breaks(const Sheet& actual, const Sheet& expected) {
  const RowsByName found(actual);
  const RowsByName wanted(expected);
  std::vector<CheckLine> lines;
  for (const SheetRow& row : actual.rows) {
    const std::string model = row.cell("name");
    const SheetRow* expectation = wanted.only(model);
    if (found.only(model) == nullptr || (wanted.has(model) && expectation == nullptr)) {
      lines.push_back({.model = model,
                       .verdict = "INVALID",
                       .fails = true,
                       .column = "name",
                       .actual = model.empty() ? "" : "repeated",
                       .expected = "once"});
    } else if (expectation == nullptr) {
      lines.push_back({.model = model,
                       .verdict = "MISSING",
                       .fails = true,
                       .column = "graph_breaks",
                       .actual = row.cell("graph_breaks")});
    } else {
      std::ranges::move(counter_lines(row, *expectation, has_flaky_graphs(model, expected.file)),
                        std::back_inserter(lines));
    }
  }
  return lines;
}

std::vector<CheckLine> find_absent(const Sheet& actual, const Sheet& expected, bool strict) {
  const RowsByName found(actual);
  std::vector<CheckLine> lines;
  for (const SheetRow& row : expected.rows) {
    if (!found.has(row.cell("name")))
      lines.push_back({.model = row.cell("name"), .verdict = "ABSENT", .fails = strict});
  }
  return lines;
}

std::string format_check_lines(std::span<const CheckLine> lines) {
  const auto shown = [](const std::string& cell) {
    return cell.empty() ? "None" : printable(cell);
  };
  std::string text;
  for (const CheckLine& line : lines) {
    text += fmt::format("{:34}  ", printable(line.model));
    text += line.column.empty() ? line.verdict
                                : fmt::format("{:{}} {}={}, expected={}", line.verdict + ":",
                                              line.column == "accuracy" ? 9 : 19, line.column,
                                              shown(line.actual), shown(line.expected));
    text += '\n';
  }
  return text;
}

void update_expected(const Sheet& actual, const fs::path& path,
                     const std::optional<std::string>& reason) {
  Sheet expected = fs::exists(path)
                       ? read_sheet(path)
                       : parse_sheet("name,accuracy,graph_breaks,calls_captured,fallbacks_to_eager",
                                     path.string());
  const std::vector<CsvRow>& lines = expected.table.rows;
  // PyTorch's linter wants three blank lines between rows.
  const bool is_spaced = lines.empty() || lines.front().line > expected.table.header.line + 1;
  const RowsByName found(actual);
  std::map<std::string, std::size_t> places = first_rows(expected);
  for (const SheetRow& row : actual.rows) {
    const std::string model = row.cell("name");
    if (cell_of(found.only(model), "accuracy").empty())
      throw InputError("{}: \"{}\" has no accuracy, or is there twice. Nothing was written",
                       row.place, model);
    const auto [place, is_new] = places.try_emplace(model, expected.rows.size());
    if (is_new) {
      expected.rows.push_back(
          {.cells = {{"name", model}, {"graph_breaks", expected.has("graph_breaks") ? "0" : ""}}});
    }
    SheetRow* old = &expected.rows[place->second];
    if (worsens(row, *old)) {
      if (!reason)
        throw InputError(
            "{}: \"{}\" is worse than expected; accept that with --reason TEXT. Nothing was "
            "written",
            row.place, model);
      old->cells["reason"] = *reason;
    } else if (has_passed(row) && !has_passed(*old)) {
      old->cells.erase("reason");
    }
    old->cells["accuracy"] = row.cell("accuracy");
    for (const char* column : kCounters) {
      if (const auto count = parse_count(row.cell(column)); count && expected.has(column))
        old->cells[column] = fmt::format("{}", *count);
    }
  }
  std::ranges::stable_sort(expected.rows, {}, [](const SheetRow& row) { return row.cell("name"); });
  write_sheet(path, expected.table, expected.rows, is_spaced ? 3 : 0);
}

}  // namespace torchgauge
