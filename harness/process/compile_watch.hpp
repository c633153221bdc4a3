#pragma once

#include <sys/types.h>

#include <functional>

#include "harness/base/system.hpp"
#include "harness/process/compile_cost.hpp"

namespace torchgauge {

/// Follows a process and all that it starts through the stages of a compile. The first is "start".
class CompileWatch {
 public:
  using StageEnded = std::function<void(const StageCost&)>;

  explicit CompileWatch(pid_t leader, StageEnded on_stage_end = {})
      : leader_(leader), on_stage_end_(std::move(on_stage_end)) {}

  /// To be called often: a child's peak between two looks is missed.
  void look();
  void begin(std::string stage);
  /// Ends the last stage. The cost has the stages' times and the host's peak.
  CompileCost finish();

 private:
  pid_t leader_;
  StageEnded on_stage_end_;
  StageCost current_{.stage = "start"};
  Stopwatch in_stage_;
  std::optional<double> leaders_mark_;
  CompileCost cost_;
};

}  // namespace torchgauge
