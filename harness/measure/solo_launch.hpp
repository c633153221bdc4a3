#pragma once

#include "harness/measure/backend_sampler.hpp"
#include "harness/planning/ledger.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge {

/// What a last launch finds, with the device to itself.
struct SoloFindings {
  WorkerReports reports;  ///< Those of sampling, with this launch's.
  Footprints footprints;
  protocol::MeasureMemory::Reply peaks;
  std::optional<double> joules_per_token;
  std::optional<std::string> trace;
  std::vector<std::string> warnings;
};

struct SoloPlan {
  const LaunchPlan& launch;
  fs::path folder;                ///< For further captures.
  std::optional<fs::path> trace;  ///< Where a profile is wanted.

  /// A worker that ran out of memory beside the others may have enough alone.
  [[nodiscard]] bool weighs(const Timing& timing) const {
    return launch.backend.wants_memory() && !timing.peak_host_bytes &&
           (!timing.memory_failure || timing.memory_failure->status == Status::kOutOfMemory);
  }
};

/// Measures the memory and the energy that sampling did not, and profiles. A failure in those is a
/// warning. If runs chose different tokens and the worker told only their digests, it also captures
/// more runs, which is all that a baseline with no row needs.
SoloFindings launch_solo(const SoloPlan& plan, const Timing& timing, Workers& workers,
                         CardWatch& card, TimeLimit& limit);

}  // namespace torchgauge
