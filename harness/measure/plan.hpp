#pragma once

#include <functional>
#include <span>

#include "harness/process/process.hpp"
#include "harness/process/worker.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// Whether the samples so far, beside their baseline's, are enough.
using StoppingRule =
    std::function<bool(std::span<const Sample> samples, std::span<const Sample> baseline)>;

/// One backend's part in a workload, as it is decided before anything runs.
struct BackendPlan {
  Case spec;
  std::string title = spec.series.backend;  ///< In `ab`, "A" or "B".
  std::size_t number = 0;                   ///< Its place among the workload's plans.
  std::optional<std::size_t> baseline;      ///< That one's number, unless it is its own.
  bool has_row = true;                      ///< False for a baseline that the suite does not list.
  bool is_in_ab_pair = false;               ///< It is then of no use without the other.
  double confidence = kConfidence;          ///< Of the speedup's interval.
  StoppingRule is_enough;                   ///< In place of the case's precision.

  /// Whether a launch ends with profiles for the table of operators.
  [[nodiscard]] bool profiles_launch(int launch) const;
  [[nodiscard]] bool wants_memory() const { return has_row && spec.measures.memory; }
};

/// All that it takes to launch a worker for a backend.
struct LaunchPlan {
  BackendPlan backend;
  Command worker;
  protocol::Load load;
  fs::path capture;
  fs::path experts;  ///< Where its worker may write those of the captured run.
  std::optional<fs::path> artifacts;
  fs::path trace;  ///< For a profile that is read at once.
};

/// A plan for each case, and one for each baseline that is not among them.
std::vector<BackendPlan> plan_backends(std::span<const Case> cases);

/// The two sides of `ab`, with A as B's baseline.
std::vector<BackendPlan> plan_ab_pair(const Case& a, const Case& b, double confidence,
                                      const StoppingRule& is_enough = {});

/// What ends a case before it starts, if anything does.
std::optional<CaseFailure> obstacle_of(const Case& spec);

}  // namespace torchgauge
