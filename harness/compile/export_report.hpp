#pragma once

#include <filesystem>

#include "harness/process/compile_cost.hpp"
#include "harness/report/report.hpp"
#include "harness/results/series.hpp"

// What `export` writes beside its modules, and what it prints.

namespace torchgauge {

inline constexpr std::string_view kManifestFile = "manifest.json";

struct ExportedModule {
  std::string name;
  std::string file;
  std::uintmax_t bytes = 0;
  Json arguments;
  Json results;
  Json calls;
  Json constants;
  std::vector<double> arena_bytes;
  std::vector<StageCost> stages;
  std::optional<double> peak_device_bytes;
  JSON_FIELDS(name, file, bytes, arguments, results, calls, constants, arena_bytes, stages,
              peak_device_bytes)
};

struct Export {
  Series series;
  bool holds_weights = false;
  std::size_t at_once = 1;  ///< How many modules may be written side by side.
  double seconds = 0;
  std::optional<std::string> revision;
  std::map<std::string, std::string> versions;
  std::vector<ExportedModule> modules;
};

Json manifest_document(const Export& made);
Report export_report(const Export& made, const std::filesystem::path& folder);

}  // namespace torchgauge
