#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include "harness/base/library.hpp"

// What is used of NVML. scripts/check-vendor-headers holds it to nvml.h.

namespace torchgauge::nvml {

using Card = void*;

struct ProcessInfo {
  std::uint32_t pid;
  std::uint64_t used_bytes;
  std::uint32_t gpu_instance;
  std::uint32_t compute_instance;
};

inline constexpr int kCoreClock = 1;
inline constexpr int kMemoryClock = 2;
inline constexpr int kExclusiveProcess = 3;

/// The other bits say that the card is idle, or held at a clock that someone chose.
inline constexpr std::array<std::pair<std::uint64_t, std::string_view>, 5> kThrottleCauses{{
    {0x4, "power"},
    {0x8, "hardware slowdown"},
    {0x20, "heat"},
    {0x40, "heat"},
    {0x80, "power brake"},
}};

inline constexpr Call<> kInit{"nvmlInit_v2"};
inline constexpr Call<const char*, Card*> kFindCard{"nvmlDeviceGetHandleByPciBusId_v2"};
inline constexpr Call<char*, std::uint32_t> kDriver{"nvmlSystemGetDriverVersion"};
inline constexpr Call<Card, int, std::uint32_t*> kClock{"nvmlDeviceGetClockInfo"};
inline constexpr Call<Card, std::uint64_t*> kClockEvents{"nvmlDeviceGetCurrentClocksEventReasons"};
inline constexpr Call<Card, int*> kComputeMode{"nvmlDeviceGetComputeMode"};
inline constexpr Call<Card, std::uint64_t*> kMillijoules{"nvmlDeviceGetTotalEnergyConsumption"};
inline constexpr Call<Card, std::uint32_t*, ProcessInfo*> kProcesses{
    "nvmlDeviceGetComputeRunningProcesses_v3"};

}  // namespace torchgauge::nvml
