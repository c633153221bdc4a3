#pragma once

#include <filesystem>

#include "harness/pytorch_compat/pytorch_tables.hpp"

namespace torchgauge {

/// The CSV that `--output` names, and the database's JSON beside it.
class OutputFiles {
 public:
  /// Shows any fault in them now.
  OutputFiles(const std::filesystem::path& csv, PytorchKind kind, bool appends, bool warm_start);

  /// Removes what they held, unless they are appended to, so that a run that dies leaves no old
  /// file to be checked.
  void begin() const;
  void write(Run run) const;

 private:
  [[nodiscard]] std::filesystem::path json() const;

  std::filesystem::path csv_;
  PytorchKind kind_;
  bool appends_;
  bool warm_start_;  ///< Its compile times are those with a warm cache.
};

}  // namespace torchgauge
