#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/formats/csv.hpp"
#include "harness/results/series.hpp"
#include "harness/results/status.hpp"

namespace torchgauge {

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

  [[nodiscard]] bool covers(const Series& series) const;
  [[nodiscard]] int qualifiers() const;
  [[nodiscard]] bool agrees_with(const Expectation& other) const;
};

class ExpectedFile {
 public:
  /// A file that does not exist has no rows.
  explicit ExpectedFile(std::filesystem::path path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::vector<Expectation>& rows() { return rows_; }

  /// The row with the most qualifiers among those that cover the case, or null. Two such rows that
  /// disagree are an InputError.
  [[nodiscard]] Expectation* find(const Series& series);

  /// Writes the rows sorted by name, keeping the file's separator, titles and columns.
  void save() const;

 private:
  std::filesystem::path path_;
  CsvTable table_;
  std::vector<Expectation> rows_;
};

}  // namespace torchgauge
