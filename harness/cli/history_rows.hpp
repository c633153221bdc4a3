#pragma once

#include <functional>

#include "harness/cli/source.hpp"
#include "harness/report/flat_rows.hpp"

namespace torchgauge::cli {

/// Which rows of a history are wanted. A filter that is not given allows all.
class HistoryFilter {
 public:
  void declare(CLI::App& app);

  /// Hands over each run that has such rows, oldest first and one at a time.
  using Visit = std::function<void(const RunInfo&, std::span<const FlatRow>)>;
  void for_each_run(const Source& source, const Visit& visit) const;

 private:
  [[nodiscard]] bool allows(std::string_view field, std::string_view value) const;
  [[nodiscard]] bool allows(const Series& series, const std::string& machine) const;
  [[nodiscard]] bool allows(const RunInfo& run) const;
  /// The model, if exactly one is named. Otherwise it is empty.
  [[nodiscard]] std::string only_model() const;

  std::map<std::string_view, std::vector<std::string>> lists_;  ///< By the field.
  std::string since_;
  std::string until_;
  Selection selection_;
};

}  // namespace torchgauge::cli
