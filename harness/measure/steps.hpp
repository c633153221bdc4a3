#pragma once

#include "harness/measure/outcome.hpp"

namespace torchgauge {

struct RunnerOptions {
  std::string program;                ///< Starts the command that repeats a case.
  std::optional<std::string> python;  ///< In place of the build's.
  bool cold = false;
  std::optional<fs::path> save_outputs;
  std::optional<fs::path> profiles;
  std::optional<fs::path> artifacts;
};

/// A Python environment, with the models that it finds and the packages that it compiles.
struct Tools {
  Tools(const PythonChoice& choice, bool cold, Workers& workers, Progress& progress)
      : python(choice, workers, progress), models(python), packages(models, cold) {}

  PythonEnvironment python;
  ModelLibrary models;
  PackageCache packages;
};

/// Backends that share an environment, a model and its inputs. `ab` has two, of one backend each.
struct Workload {
  Tools& tools;
  std::span<BackendRun> runs;
  std::span<const Case> upcoming;  ///< Its own cases, and the rest of the run's.
  Seconds after_compiling{};       ///< How long its other steps are expected to take.
  Conditions conditions;

  [[nodiscard]] const Case& spec() const { return runs.front().plan.spec; }
};

/// Takes the workloads' backends through every step: prepare, sample, launch solo, check accuracy,
/// explain a wrong result, and find the device's limits. The first workload's reference judges them
/// all.
void take_steps(std::span<Workload> workloads, const RunnerOptions& options,
                const std::string& run_id);

}  // namespace torchgauge
