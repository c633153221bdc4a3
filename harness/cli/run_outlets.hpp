#pragma once

#include "harness/accuracy/expectations.hpp"
#include "harness/cli/run.hpp"
#include "harness/cli/run_formats.hpp"
#include "harness/report/columns.hpp"

namespace torchgauge::cli {

/// Where a run's results go beside the store: its gate, standard output, and any files.
class RunOutlets {
 public:
  explicit RunOutlets(const RunRequest& request)
      : request_(request), format_(find_run_format(request.flags.format)) {}

  [[nodiscard]] std::string_view format() const { return format_.name; }

  // These two show a fault now, and not after hours of work.
  void read_expectations(const std::vector<Case>& cases);
  void prepare(const std::vector<Case>& cases);

  /// Whether a row of the expected CSVs covers the case. Absent if the run has none.
  std::optional<bool> has_expectation(const Series& series);

  /// Once the run has been accepted.
  void begin() const {
    if (files_) files_->begin();
  }
  /// From now on each result is printed as it comes.
  void start_table(const Run& run);
  void judge(Result& result);
  void show(const Result& result) const;

  /// Returns the exit code. A shard answers for its own cases, and only JSON lists the others'.
  int finish(const Run& run, const std::vector<Series>& of_other_shards = {});

 private:
  const RunRequest& request_;
  const RunFormat& format_;
  std::optional<Expectations> expectations_;
  std::optional<OutputFiles> files_;
  std::optional<TableLayout> live_table_;
};

}  // namespace torchgauge::cli
