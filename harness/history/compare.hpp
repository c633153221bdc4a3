#pragma once

#include "harness/history/differences.hpp"
#include "harness/store/timeline.hpp"

namespace torchgauge {

/// Judges each metric by its series' noise from run to run, along the base's branch. The timeline
/// must be of the store as it is.
Differences compare_named(Store& store, const Timeline& timeline, const std::string& base_name,
                          const std::string& head_name);

/// The id of the run before the head, or for a branch's first run that of the trunk's newest.
std::string usual_base(Store& store, const Timeline& timeline, const std::string& head_name);

}  // namespace torchgauge
