#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "harness/runner/model_library.hpp"
#include "harness/runner/outcome.hpp"
#include "harness/runner/placer.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge {

struct RunnerOptions {
  std::string program;  ///< Starts the command that repeats a case.
  bool cold = false;
  std::optional<fs::path> save_outputs;
  std::optional<fs::path> profiles;
};

/// Turns cases into results: one for each, whatever happens to it.
class Runner {
 public:
  Runner(RunnerOptions options, Progress& progress);

  [[nodiscard]] const Installation& installation() const { return installation_; }
  [[nodiscard]] Hardware& hardware() { return hardware_; }
  [[nodiscard]] Placer& placer() { return placer_; }

  /// Calls `on_result` as each placed case ends, in the order of the cases.
  void run(std::span<const Case> cases, const std::string& run_id,
           const std::function<void(Result)>& on_result);

 private:
  protocol::Load shared_load(const Case& workload, const fs::path& folder);
  void equip(Side& side, const fs::path& folder);
  void prepare(std::vector<Side>& sides, const fs::path& folder);
  void decode_text(Side& side);
  void measure_alone(Side& side, CardWatch& card, const std::string& run_id);
  void find_demand(const std::vector<Side>& sides, Conditions& conditions);
  void find_limits(const std::vector<Side>& sides, Conditions& conditions);
  Conditions measure(std::vector<Side>& sides, const std::string& run_id);
  std::vector<Result> run_workload(std::span<const Case> cases, const std::string& run_id);

  RunnerOptions options_;
  Progress& progress_;
  Installation installation_;
  TemporaryFolder scratch_;
  Workers workers_;
  Hardware hardware_;
  ModelSources sources_;
  Placer placer_;
  ModelLibrary library_;
  PackageCache packages_;
};

}  // namespace torchgauge
