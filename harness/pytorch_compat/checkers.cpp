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
  if (line.expected.empty() || (line.actual.empty() && column != "graph_breaks"))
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

/// For a row with no graph, whose count of breaks then says nothing.
std::optional<CheckLine> no_graph_line(const SheetRow& row, const SheetRow* wanted,
                                       bool needs_graph) {
  const std::string graphs = row.cell("unique_graphs");
  CheckLine invalid{.model = row.cell("name"),
                    .verdict = "INVALID",
                    .fails = true,
                    .column = "unique_graphs",
                    .actual = graphs,
                    .expected = "1 or more"};
  if (!graphs.empty() && !parse_count(graphs)) return invalid;
  const bool has_none = graphs.empty() ? row.cell("graph_breaks").empty() && !has_passed(row)
                                       : parse_count(graphs) == 0;
  if (!has_none) return std::nullopt;
  if (needs_graph && has_passed(row) && parse_count(cell_of(wanted, "calls_captured")) != 0)
    return invalid;
  return CheckLine{.model = row.cell("name"), .verdict = "EAGER_FAILED"};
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

std::vector<CheckLine> check_graph_breaks(const Sheet& actual, const Sheet& expected, bool strict) {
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
    } else if (const auto none =
                   no_graph_line(row, expectation, strict || expected.has("calls_captured"))) {
      lines.push_back(*none);
    } else if (expectation == nullptr) {
      lines.push_back({.model = model,
                       .verdict = "MISSING",
                       .fails = true,
                       .column = "graph_breaks",
                       .actual = row.cell("graph_breaks")});
    } else {
      const bool flaky = has_flaky_graphs(model, expected.file);
      const std::size_t before = lines.size();
      for (const char* column : kCounters) {
        if (const auto line = counter_line(column, row, *expectation, flaky))
          lines.push_back(*line);
      }
      if (lines.size() == before)
        lines.push_back({.model = model, .verdict = flaky ? "PASS_BUT_FLAKY" : "PASS"});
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
  Sheet expected = fs::exists(path) ? read_sheet(path)
                                    : parse_sheet("name,accuracy,graph_breaks", path.string());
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
