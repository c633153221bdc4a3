#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/results/run.hpp"
#include "harness/store/sqlite.hpp"

namespace torchgauge {

struct RunSummary {
  RunInfo info;
  Tally tally;
};

/// The results, in one SQLite file. Each write is committed before it returns.
class Store {
 public:
  /// Opens a store, and makes it if there is none.
  static Store create(const std::filesystem::path& path);
  /// Opens a store that must exist.
  static Store open(const std::filesystem::path& path);

  /// Records a run with its planned cases, which count as missing until they have a result.
  void begin_run(const RunInfo& info, std::span<const Series> planned);
  void add_result(const RunInfo& run, const Result& result);
  void end_run(const RunInfo& info);

  std::optional<Run> find_run(const std::string& id);
  /// Newest first.
  std::vector<RunSummary> list_runs(std::int64_t limit, std::int64_t offset);
  std::int64_t count_runs();

 private:
  Store(const std::filesystem::path& path, bool may_create);

  std::filesystem::path path_;
  Database database_;
};

}  // namespace torchgauge
