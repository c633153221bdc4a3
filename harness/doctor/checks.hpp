#pragma once

#include "harness/doctor/findings.hpp"
#include "harness/suite/case.hpp"

// Each only reads, but for a file that `check_caches` writes and removes.

namespace torchgauge::doctor {

/// torch, the devices and the compilers. A `wanted` device that is not here is a problem.
void check_setup(std::optional<DeviceChoice> wanted, Findings& findings);

void check_caches(Findings& findings);

/// Reads proc/ and sys/ under `root`, for a process that may use so many cores.
void check_noise(const std::filesystem::path& root, std::int64_t cores, Findings& findings);

}  // namespace torchgauge::doctor
