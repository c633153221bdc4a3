#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "harness/io/csv.hpp"
#include "harness/results/series.hpp"
#include "harness/results/status.hpp"

namespace torchgauge {

/// Which of a model's cases a row is about. One that is absent matches every case.
struct Qualifiers {
  std::optional<Mode> mode;
  std::optional<Dtype> dtype;
  std::optional<std::string> variant;  ///< In lower case.
  std::optional<WeightsKind> weights;

  [[nodiscard]] int count() const;
  auto operator<=>(const Qualifiers&) const = default;
};

/// The 16 that cover the case, with the narrowest first.
std::vector<Qualifiers> qualifiers_covering(const Series& series);

/// One row of an expected CSV. A qualifier that is left blank matches every case.
struct Expectation {
  std::string name;
  Status status = Status::kPass;
  std::optional<std::int64_t> graph_breaks;  ///< Blank is not checked.
  std::optional<Mode> mode;
  std::optional<Dtype> dtype;
  std::optional<WeightsKind> weights;
  std::optional<std::string> variant;
  bool flaky = false;
  std::string reason;
  CsvRow row;  ///< As it was read, so that columns that mean nothing here are written back.

  [[nodiscard]] Qualifiers qualifiers() const;
  [[nodiscard]] bool agrees_with(const Expectation& other) const;
};

/// Its rows are indexed, so that a look-up costs the same however many there are.
class ExpectedFile {
 public:
  /// A file that does not exist has no rows.
  explicit ExpectedFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  /// The row with the most qualifiers among those that cover the case, or null. Two such rows that
  /// disagree are an InputError. The caller may change what the row expects, but not its
  /// qualifiers.
  [[nodiscard]] Expectation* find(const Series& series);
  /// Each model's first row with just these qualifiers.
  [[nodiscard]] std::vector<const Expectation*> rows_with(const Qualifiers& qualifiers) const;
  [[nodiscard]] bool any_row_of(const std::string& model,
                                const std::function<bool(const Expectation&)>& test) const;

  void add(Expectation row);
  void remove_model(const std::string& model);

  /// Writes the rows sorted by name, keeping the file's separator, titles and columns.
  void save() const;

 private:
  /// The rows with one name and the same qualifiers, in the file's order. Only the first ever
  /// decides a case, and so only the first is ever changed.
  struct Twins {
    std::vector<Expectation> rows;
    std::optional<std::size_t> dissenter;  ///< The first to disagree with the second.

    /// The first that disagrees with `other`, or null.
    [[nodiscard]] const Expectation* against(const Expectation& other) const;
  };

  std::filesystem::path path_;
  CsvTable table_;
  std::map<std::string, std::map<Qualifiers, Twins>> by_model_;
  std::map<Qualifiers, std::set<std::string>> models_with_;
};

}  // namespace torchgauge
