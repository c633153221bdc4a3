#pragma once

#include "harness/measure/outcome.hpp"
#include "harness/model_files/resolve_cases.hpp"

namespace torchgauge {

/// One Python environment, and the steps around sampling that go through its workers and tools.
/// Each step takes the sides of one workload.
class Bench {
 public:
  /// With no `python`, that of the build.
  Bench(const std::optional<std::string>& executable, bool cold, Workers& workers,
        Progress& progress);

  PythonEnvironment python;
  ModelLibrary models;

  /// Finds the model, plans its memory, makes the inputs and compiles, with `folder` for the files.
  /// It may also compile for the `upcoming` cases.
  void prepare(std::span<Side> sides, std::span<const Case> upcoming, const fs::path& folder,
               Conditions& conditions);
  /// By the reference of the `trusted` environment.
  void judge(std::span<Side> sides, const fs::path& folder, const Bench& trusted);
  /// All that decides what a prepared side executes.
  Json program_of(const Side& side);
  /// What the device can do.
  void find_limits(std::span<const Side> sides, Conditions& conditions);

 private:
  void size_up(std::span<Side> sides, const protocol::ModelFiles& files, Conditions& conditions);
  /// Comes before any weights are fetched or written.
  void warn_if_too_large(std::span<Side> sides);
  protocol::Load shared_load(const Case& workload, const PreparedModel& model,
                             const fs::path& folder);
  void equip(Side& side, std::span<const Case> upcoming, const fs::path& folder);
  void decode_text(Side& side);

  bool cold_;
  PackageCache packages_;
};

}  // namespace torchgauge
