#include "harness/accuracy/expected_file.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "harness/base/files.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMaxExpectedBytes = 4 << 20;

std::size_t column_index(const CsvRow& header, std::string_view column) {
  return static_cast<std::size_t>(std::ranges::find(header.cells, column) - header.cells.begin());
}

std::string cell_of(const CsvRow& header, const CsvRow& row, std::string_view column) {
  const std::size_t index = column_index(header, column);
  return index < row.cells.size() ? row.cells[index] : "";
}

/// Other columns are kept, but a misspelt qualifier would silently widen its rows.
void check_columns(const CsvRow& header) {
  const std::vector<std::string_view> known{"name",    "accuracy", "graph_breaks", "mode",  "dtype",
                                            "variant", "weights",  "flaky",        "reason"};
  for (const std::string& column : header.cells) {
    if (column == "device" || column == "backend") {
      throw InputError("a \"{}\" column is not read; the path says it, as in cuda/eager.csv",
                       column);
    }
    const auto meant = nearest(column, known);
    if (meant && column != "note" && column_index(header, *meant) == header.cells.size()) {
      throw InputError("unknown column \"{}\"; did you mean \"{}\"?", column, *meant);
    }
  }
  if (column_index(header, "accuracy") == header.cells.size())
    throw InputError("no \"accuracy\" column");
}

template <Named Enum>
std::optional<Enum> qualifier(std::string_view column, const std::string& cell) {
  return cell.empty() ? std::nullopt : std::optional(parse_name<Enum>(column, cell));
}

template <Named Enum>
std::string qualifier_text(const std::optional<Enum>& value) {
  return value ? std::string(name_of(*value)) : "";
}

Expectation read_row(const CsvRow& header, const CsvRow& row) {
  const auto cell = [&](std::string_view column) { return cell_of(header, row, column); };
  if (cell("name").empty()) throw InputError("the name is empty");
  const std::string flaky = cell("flaky");
  return {.name = cell("name"),
          .status = parse_name<Status>("status", cell("accuracy")),
          .graph_breaks = parse_count(cell("graph_breaks")),
          .mode = qualifier<Mode>("mode", cell("mode")),
          .dtype = qualifier<Dtype>("dtype", cell("dtype")),
          .weights = qualifier<WeightsKind>("weights", cell("weights")),
          .variant = cell("variant").empty() ? std::nullopt : std::optional(cell("variant")),
          .flaky = !flaky.empty() &&
                   find_name("flaky value", flaky, {"true", "yes", "1", "false", "no", "0"}) < 3,
          .reason = cell("reason"),
          .row = row};
}

/// Adds to the header any column that the row needs.
CsvRow write_row(CsvRow& header, const Expectation& expected) {
  CsvRow row = expected.row;
  const auto set = [&](std::string_view column, std::string_view text) {
    const std::size_t index = column_index(header, column);
    if (index == header.cells.size()) {
      if (text.empty()) return;
      header.cells.emplace_back(column);
    }
    row.cells.resize(header.cells.size());
    row.cells[index] = text;
  };
  if (expected.graph_breaks) set("graph_breaks", std::to_string(*expected.graph_breaks));
  set("name", expected.name);
  set("accuracy", name_of(expected.status));
  set("mode", qualifier_text(expected.mode));
  set("dtype", qualifier_text(expected.dtype));
  set("variant", expected.variant.value_or(""));
  set("weights", qualifier_text(expected.weights));
  set("flaky", expected.flaky ? "true" : "");
  set("reason", expected.reason);
  return row;
}

}  // namespace

int Qualifiers::count() const {
  return (mode ? 1 : 0) + (dtype ? 1 : 0) + (weights ? 1 : 0) + (variant ? 1 : 0);
}

std::vector<Qualifiers> qualifiers_covering(const Series& series) {
  const std::string variant = lower_case(series.variant);
  std::vector<Qualifiers> all;
  all.reserve(16);
  // A bit for each qualifier, with the masks that have the most bits first.
  for (const int mask : {15, 14, 13, 11, 7, 12, 10, 9, 6, 5, 3, 8, 4, 2, 1, 0}) {
    Qualifiers& one = all.emplace_back();
    if ((mask & 1) != 0) one.mode = series.mode;
    if ((mask & 2) != 0) one.dtype = series.dtype;
    if ((mask & 4) != 0) one.variant = variant;
    if ((mask & 8) != 0) one.weights = series.weights;
  }
  return all;
}

Qualifiers Expectation::qualifiers() const {
  return {.mode = mode,
          .dtype = dtype,
          .variant = variant ? std::optional(lower_case(*variant)) : std::nullopt,
          .weights = weights};
}

bool Expectation::agrees_with(const Expectation& other) const {
  return status == other.status && flaky == other.flaky &&
         graph_breaks.value_or(0) == other.graph_breaks.value_or(0);
}

ExpectedFile::ExpectedFile(fs::path path) : path_(std::move(path)) {
  if (!fs::exists(path_)) {
    table_.header.cells = {"name", "accuracy", "graph_breaks"};
    return;
  }
  table_ = parse_csv(read_text(path_, kMaxExpectedBytes), path_.string(), "name");
  int line = table_.header.line;
  try {
    check_columns(table_.header);
    for (const CsvRow& row : std::exchange(table_.rows, {})) {
      line = row.line;
      add(read_row(table_.header, row));
    }
  } catch (const InputError& error) {
    throw InputError("{}:{}: {}", path_.string(), line, error.what());
  }
}

const Expectation* ExpectedFile::Twins::against(const Expectation& other) const {
  for (const std::size_t index : {std::size_t{0}, std::size_t{1}, dissenter.value_or(0)}) {
    if (index < rows.size() && !rows[index].agrees_with(other)) return &rows[index];
  }
  return nullptr;
}

Expectation* ExpectedFile::find(const Series& series) {
  const auto model = by_model_.find(series.model);
  if (model == by_model_.end()) return nullptr;
  std::vector<Twins*> tied;
  int most = 0;
  for (const Qualifiers& qualifiers : qualifiers_covering(series)) {
    if (qualifiers.count() < most) break;
    const auto twins = model->second.find(qualifiers);
    if (twins == model->second.end()) continue;
    most = qualifiers.count();
    tied.push_back(&twins->second);
  }
  if (tied.empty()) return nullptr;
  std::ranges::sort(tied, {}, [](const Twins* twins) { return twins->rows.front().row.line; });
  Expectation& best = tied.front()->rows.front();
  // Where a backend can have no break, the cell may say anything.
  const std::string breaks = cell_of(table_.header, best.row, "graph_breaks");
  if (series.is_traced() && !best.graph_breaks && !breaks.empty())
    throw InputError("{}:{}: graph_breaks \"{}\" is not a count", path_.string(), best.row.line,
                     breaks);
  for (const Twins* twins : tied) {
    if (const Expectation* other = twins->against(best)) {
      throw InputError(
          "{}:{}: disagrees with line {} about \"{}\"; remove one, or add a narrower row",
          path_.string(), other->row.line, best.row.line, label(series));
    }
  }
  return &best;
}

std::vector<const Expectation*> ExpectedFile::rows_with(const Qualifiers& qualifiers) const {
  std::vector<const Expectation*> rows;
  const auto models = models_with_.find(qualifiers);
  if (models == models_with_.end()) return rows;
  rows.reserve(models->second.size());
  for (const std::string& model : models->second)
    rows.push_back(&by_model_.at(model).at(qualifiers).rows.front());
  return rows;
}

bool ExpectedFile::any_row_of(const std::string& model,
                              const std::function<bool(const Expectation&)>& test) const {
  const auto found = by_model_.find(model);
  return found != by_model_.end() && std::ranges::any_of(found->second, [&](const auto& entry) {
           return std::ranges::any_of(entry.second.rows, test);
         });
}

void ExpectedFile::add(Expectation row) {
  const Qualifiers qualifiers = row.qualifiers();
  models_with_[qualifiers].insert(row.name);
  Twins& twins = by_model_[row.name][qualifiers];
  if (!twins.dissenter && twins.rows.size() > 1 && !row.agrees_with(twins.rows[1]))
    twins.dissenter = twins.rows.size();
  twins.rows.push_back(std::move(row));
}

void ExpectedFile::remove_model(const std::string& model) {
  for (const auto& [qualifiers, twins] : by_model_[model]) models_with_[qualifiers].erase(model);
  by_model_.erase(model);
}

void ExpectedFile::save() const {
  std::vector<const Expectation*> sorted;
  for (const auto& [model, by_qualifiers] : by_model_) {
    for (const auto& [qualifiers, twins] : by_qualifiers) {
      for (const Expectation& row : twins.rows) sorted.push_back(&row);
    }
  }
  std::ranges::stable_sort(sorted, {}, [](const Expectation* row) {
    return std::tie(row->name, row->mode, row->dtype, row->variant, row->weights);
  });
  CsvTable table = table_;
  for (const Expectation* expected : sorted)
    table.rows.push_back(write_row(table.header, *expected));
  for (CsvRow& row : table.rows) row.cells.resize(table.header.cells.size());
  write_atomically(path_, format_csv(table));
}

}  // namespace torchgauge
