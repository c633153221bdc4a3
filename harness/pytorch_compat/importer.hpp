#pragma once

#include <map>
#include <vector>

#include "harness/pytorch_compat/rows.hpp"

namespace torchgauge {

/// Turns run documents, and PyTorch's CSV and JSON files, into runs.
class Importer {
 public:
  /// `flags` win over a file's content, which wins over its name.
  Importer(Facts flags, std::function<void(Run)> take)
      : flags_(std::move(flags)), take_(std::move(take)) {}

  /// Throws an InputError that names the place of any fault.
  void read(const std::filesystem::path& path);

  /// Run documents are handed over as they are read, and the runs made of rows only now.
  void finish();

 private:
  void add_document(const PlacedJson& document);
  void add_rows(const std::vector<StatedRow>& rows, const std::filesystem::path& path);
  Run& run_for(const std::string& id, int repeat, const Facts& facts);

  Facts flags_;
  std::function<void(Run)> take_;
  std::vector<Run> runs_;
  std::map<std::string, std::size_t> places_;  ///< In `runs_`, by id.
};

}  // namespace torchgauge
