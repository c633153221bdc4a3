#pragma once

#include <algorithm>
#include <memory>
#include <set>

#include "harness/measure/plan.hpp"
#include "harness/process/workers.hpp"

namespace torchgauge {

/// What is known of the runs that chose one set of tokens.
struct TokenChoice {
  std::vector<std::int64_t> tokens;  ///< Row after row. Empty if the worker does not tell.
  std::optional<fs::path> capture;
};

/// What a backend's workers have reported, over all their launches.
struct WorkerReports {
  std::map<std::string, TokenChoice> choices;  ///< By the worker's digest.
  std::set<std::optional<double>> checksums;   ///< In place of choices, where there are no tokens.
  std::optional<Numerics> numerics;
  std::optional<protocol::Tracing> tracing;
  std::optional<double> tracing_peak_host_bytes;
  std::vector<double> warm_compile_s;  ///< Of the launches after the first.
  std::vector<double> load_s;
  std::optional<bool> first_run_is_typical;
  std::vector<std::string> patches;
  std::vector<std::string> kernels;

  /// One with nothing that the accuracy check could go by.
  [[nodiscard]] bool has_untold_choice() const {
    return std::ranges::any_of(
        choices, [](const auto& one) { return !one.second.capture && one.second.tokens.empty(); });
  }
};

/// One worker process of a backend. Each call checks the reply, adds what it says to the reports,
/// and throws the cause of a failure.
class Launch {
 public:
  Launch(const LaunchPlan& plan, Workers& workers, TimeLimit& limit, WorkerReports& reports);

  struct Runs {
    protocol::TakeSample::Reply reply;
    int voided = 0;  ///< Attempts in which the worker compiled, and that were made again.
  };

  void await_start();
  protocol::Load::Reply load();
  /// The run that compiles, for a backend that does so as it runs. Returns its latency.
  double first_run();
  /// Starts with the first run, and returns the latency of the last.
  double warm_up();
  /// Times so many runs, on `core` if the worker will.
  Runs run(int iterations, std::optional<int> core = std::nullopt, CompileWatch* watch = nullptr);
  /// Returns the choice of tokens that the captured run made, if it chose any.
  TokenChoice* capture(const protocol::Capture& request);

  [[nodiscard]] Worker& worker() { return *worker_; }

 private:
  void note(const protocol::RunCounters& counters, int runs);

  const LaunchPlan& plan_;
  TimeLimit& limit_;
  WorkerReports& reports_;
  std::unique_ptr<Worker> worker_;
};

}  // namespace torchgauge
