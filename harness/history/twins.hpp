#pragma once

#include <map>

#include "harness/history/change.hpp"
#include "harness/stats/steps.hpp"

// A case whose threads, device or cores change starts another series. Left at that, it would start
// with a clean history, however slow it had become.
namespace torchgauge {

/// The series that stopped when this one started, or started again.
const Track* predecessor_of(const Track& track);

/// The change from the predecessor, if there is one. `steps` are the track's own, by column.
std::vector<Change> handover_to(const Track& track,
                                const std::map<std::size_t, std::vector<Step>>& steps);

/// What differs in the hardware of two results.
std::vector<EnvironmentChange> hardware_changes(const Track& old, const RunSummary& old_run,
                                                const Track& now, const RunSummary& new_run);

}  // namespace torchgauge
