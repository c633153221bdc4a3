#pragma once

#include "harness/cli/case_flags.hpp"
#include "harness/store/track.hpp"

namespace torchgauge::cli {

/// What `bisect CHANGE` takes from a store.
struct StoredChange {
  Metric metric;
  RunMark last_before;
  RunMark first;
};

/// Also gives `flags` each setting of the change's case that they lack. A setting that runs code is
/// never taken from an imported run.
StoredChange read_change(const std::string& db, const std::string& id, CaseFlags& flags);

}  // namespace torchgauge::cli
