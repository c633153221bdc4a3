#pragma once

#include "harness/runner/model_library.hpp"
#include "harness/runner/outcome.hpp"
#include "harness/runner/placer.hpp"

namespace torchgauge {

/// One Python environment, and the steps around sampling that go through its workers and tools.
/// Each step takes the sides of one workload.
class Bench {
 public:
  /// With no `python`, that of the build.
  Bench(const std::optional<std::string>& python, bool cold, Workers& workers, Progress& progress);

  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] Hardware& hardware() { return hardware_; }
  [[nodiscard]] Placer& placer() { return placer_; }
  [[nodiscard]] ModelSources& sources() { return sources_; }
  [[nodiscard]] ModelLibrary& library() { return library_; }
  [[nodiscard]] Workers& workers() { return workers_; }
  [[nodiscard]] bool is_cold() const { return cold_; }
  [[nodiscard]] const fs::path& scratch() const { return scratch_.path(); }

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
  /// Needs no weights.
  std::vector<PackageOrder> orders_of(const Case& spec);
  void equip(Side& side, std::span<const Case> upcoming, const fs::path& folder);
  void decode_text(Side& side);

  bool cold_;
  Workers& workers_;
  Progress& progress_;
  Installation installation_;
  TemporaryFolder scratch_;
  Hardware hardware_;
  ModelSources sources_;
  EagerSupport eager_;
  Placer placer_;
  ModelLibrary library_;
  Toolchains toolchains_;
  PackageCache packages_;
};

}  // namespace torchgauge
