#pragma once

#include <algorithm>
#include <memory>
#include <set>

#include "harness/measure/plan.hpp"
#include "harness/planning/ledger.hpp"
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
    Seconds waited{};
  };

  void await_start();
  protocol::Load::Reply load();
  /// Loads, and notes what the worker holds before that, after it, and in a first run.
  Footprints load_for_ledger(TimeLimit& limit);
  /// The run that compiles, for a backend that does so as it runs.
  void first_run();
  /// Starts with the first run, unless that was the ledger's.
  void warm_up();
  /// Where a long first run was the only warm-up, the first sample shows whether that was enough.
  /// If not, it warms up in full and returns false.
  bool confirm_warm_up(double sample_ms);
  /// Times so many runs, on `core` if the worker will.
  Runs run(int iterations, std::optional<int> core = std::nullopt, CompileWatch* watch = nullptr);
  /// Starts the request, or goes on with it. Its reply says `paused` until the runs are done.
  Runs take_turn(const protocol::TakeSample& request, CompileWatch* watch = nullptr);
  /// Returns the choice of tokens that the captured run made, if it chose any.
  TokenChoice* capture(const protocol::Capture& request);

  [[nodiscard]] Worker& worker() { return *worker_; }
  /// Of the last run.
  [[nodiscard]] double latency_ms() const { return latency_ms_; }
  [[nodiscard]] std::optional<double> step_ms() const { return step_ms_; }

 private:
  void note(const protocol::RunCounters& counters, int runs);
  void run_until_settled();

  const LaunchPlan& plan_;
  TimeLimit& limit_;
  WorkerReports& reports_;
  std::unique_ptr<Worker> worker_;
  Runs underway_;
  double latency_ms_ = 0;
  std::optional<double> step_ms_;
  std::optional<double> unconfirmed_ms_;  ///< Of a first run that may have been warm-up enough.
};

}  // namespace torchgauge
