#pragma once

#include <functional>
#include <span>

#include "harness/cache/cache_limit.hpp"
#include "harness/measure/steps.hpp"
#include "harness/model_files/resolve_cases.hpp"
#include "harness/suite/run_cost.hpp"

namespace torchgauge {

/// Turns cases into results: one for each, whatever happens to it.
class Runner {
 public:
  Runner(RunnerOptions options, Progress& progress);

  /// Those of this Python, or with none those of the options. They are made on first use.
  Tools& tools(PythonChoice python = {});

  /// Calls `on_result` as each resolved case ends, in the order of the cases. The `knowledge` is
  /// for saying how long is left.
  void run(std::span<const Case> cases, const std::string& run_id, const Knowledge& knowledge,
           const std::function<void(Result)>& on_result);

  /// Samples two resolved cases side by side. The result is B's, with A's time over B's as its
  /// speedup, and an interval of this confidence.
  Result compare(Tools& a_tools, const Case& a, Tools& b_tools, const Case& b, double confidence,
                 const std::string& run_id, const StoppingRule& is_enough = {});

 private:
  std::vector<Result> run_workload(std::span<const Case> cases, std::span<const Case> upcoming,
                                   const std::string& run_id, Seconds after_compiling);

  CacheScope cache_scope_;
  RunnerOptions options_;
  Progress& progress_;
  // The workers end first, since they use files in the environments' folders.
  std::map<PythonChoice, Tools> tools_;
  Workers workers_;
};

}  // namespace torchgauge
