#pragma once

#include <functional>
#include <list>
#include <span>

#include "harness/cache/cache_limit.hpp"
#include "harness/environment/turns.hpp"
#include "harness/measure/bench.hpp"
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

  /// The environment of this Python, or with none that of the build. It is made on first use.
  Bench& bench(const std::optional<std::string>& python = std::nullopt);

  /// Calls `on_result` as each placed case ends, in the order of the cases.
  void run(std::span<const Case> cases, const std::string& run_id,
           const std::function<void(Result)>& on_result);

  /// Samples two placed cases side by side. The result is B's, with A's time over B's as its
  /// speedup, and an interval of this confidence.
  Result compare(Bench& a_bench, const Case& a, Bench& b_bench, const Case& b, double confidence);

 private:
  /// Sides that share an environment, a model and its inputs.
  struct Workload {
    Bench* bench;
    std::span<Side> sides;
    std::span<const Case> upcoming;  ///< Its own cases, and the rest of the run's.
    TemporaryFolder files{bench->python.scratch.path()};
    Conditions conditions;
  };

  Turn take_turn(std::span<Workload> workloads, Use use);
  void prepare(std::span<Side> sides, std::span<Workload> workloads, const std::string& run_id);
  void take_times(std::span<Side> sides, std::span<Workload> workloads, const std::string& run_id);
  void measure_alone(Side& side, CardWatch& card, const fs::path& folder,
                     const std::string& run_id);
  /// `sides` are those of all the workloads.
  void measure(std::span<Side> sides, std::span<Workload> workloads, const std::string& run_id);
  std::vector<Result> run_workload(std::span<const Case> cases, std::span<const Case> upcoming,
                                   const std::string& run_id);

  CacheScope cache_scope_;
  RunnerOptions options_;
  Progress& progress_;
  // The workers end first, since they use files in the benches' folders.
  std::map<std::optional<std::string>, Bench> benches_;
  Workers workers_;
};

}  // namespace torchgauge
