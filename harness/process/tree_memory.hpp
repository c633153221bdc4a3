#pragma once

#include <sys/types.h>

#include "harness/results/ledger.hpp"

namespace torchgauge {

/// The host memory that a process group holds now, with what its processes share counted once.
/// It is absent where /proc does not tell.
Footprint group_footprint(pid_t leader);

/// The most that one process has held.
std::optional<double> high_water_mark(pid_t process);
/// Lowers it to what the process holds now. False where the kernel does not allow that.
bool reset_high_water_mark(pid_t process);

}  // namespace torchgauge
