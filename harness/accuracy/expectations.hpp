#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "harness/accuracy/expected_file.hpp"
#include "harness/results/result.hpp"

namespace torchgauge {

/// A result set against its expectation.
struct Check {
  Verdict verdict = Verdict::kMissingExpected;
  std::optional<Status> expected;
  std::optional<std::int64_t> expected_graph_breaks;  ///< Only if the result has another count.
  std::string place;  ///< The row that decided, as "file:line", or else the file that lacks one.
};

/// Absent for a backend that does not trace.
std::optional<std::int64_t> graph_breaks_of(const Result& result);

/// The expected statuses: a folder of `<backend>.csv` and `<device>/<backend>.csv`, where a
/// device's row wins over the common one, or else a single CSV file for all backends and devices.
class Expectations {
 public:
  explicit Expectations(std::filesystem::path path);

  /// Reads the files that this case needs, and throws an InputError for a fault in them.
  Check check(const Result& result);

  /// The models that could have run as one of the cases did, but did not on that backend: where
  /// each is expected, by its name and the backend.
  std::map<std::pair<std::string, std::string>, std::string> absent_from(
      std::span<const Series> cases);

  /// Makes the results the expectation, and returns the files that changed. A worsening with no
  /// reason is an InputError, and then nothing is written.
  std::vector<std::filesystem::path> update(std::span<const Result> results,
                                            const std::optional<std::string>& reason);

 private:
  /// Rows, present or not, each as its file, a model's or a backend's name, and its qualifiers.
  using RowKeys = std::set<std::tuple<const ExpectedFile*, std::string, Qualifiers>>;

  ExpectedFile& file(const std::filesystem::path& path);
  ExpectedFile& common_file(const Series& series);
  ExpectedFile& platform_file(const Series& series);
  /// The file whose row decides the case, or the common one if no row does.
  ExpectedFile& deciding_file(const Series& series);
  /// The rows that would cover a result with a flaw.
  RowKeys rows_over_flaws(std::span<const Result> results);
  ExpectedFile& record(const Result& result, const RowKeys& over_flaws, const std::string& reason);
  bool adds_breaks(const Result& result);
  /// Removes a platform's rows for a model where the common file says the same.
  void drop_needless_rows(std::span<const Series> updated);

  std::filesystem::path path_;
  bool is_one_file_;
  std::map<std::filesystem::path, ExpectedFile> files_;
};

}  // namespace torchgauge
