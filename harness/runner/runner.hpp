#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "harness/runner/model_library.hpp"
#include "harness/runner/packages.hpp"
#include "harness/runner/side.hpp"

namespace torchgauge {

struct RunnerOptions {
  std::string program;  ///< Starts the command that repeats a case.
  bool cold = false;
  std::optional<fs::path> save_outputs;
};

/// Turns cases into results: one for each, whatever happens to it.
class Runner {
 public:
  Runner(RunnerOptions options, Progress& progress);

  [[nodiscard]] const Installation& installation() const { return installation_; }

  /// The GPU if there is one, and else the CPU.
  Device best_device();

  /// Fills in what only this machine knows: each case's threads and device model. A device that is
  /// not here is an EnvironmentError.
  void place(std::span<Case> cases);

  /// Calls `on_result` as each case ends, in the order of the cases.
  void run(std::span<const Case> cases, const std::string& run_id,
           const std::function<void(Result)>& on_result);

 private:
  const protocol::Hello::Reply& hardware();
  std::string device_name(const Case& spec);
  void prepare(std::vector<Side>& sides);
  Sampling measure(std::vector<Side>& sides, const std::string& run_id);
  std::vector<Result> run_workload(std::span<const Case> cases, const std::string& run_id);

  RunnerOptions options_;
  Progress& progress_;
  Installation installation_;
  TemporaryFolder scratch_;
  Workers workers_;
  ModelLibrary library_;
  PackageCache packages_;
  std::optional<protocol::Hello::Reply> hardware_;
};

}  // namespace torchgauge
