#pragma once

#include <array>
#include <cstdint>

#include "harness/base/library.hpp"

// What is used of AMD SMI. scripts/check-vendor-headers holds it to amdsmi.h. Its structs grow from
// release to release, so these name the first fields alone and leave room for the rest.

namespace torchgauge::amd_smi {

using Card = void*;

struct Version {
  std::uint32_t major;
  std::array<std::uint64_t, 16> rest;
};

struct DriverInfo {
  std::array<char, 4096> version;  ///< And other texts after its end.
};

struct ClockInfo {
  std::uint32_t mhz;
  std::array<std::uint32_t, 64> rest;
};

/// Counts of the moments in which each limit held the card back. One that the card lacks is all
/// ones.
struct Violations {
  std::array<std::uint64_t, 3> times;
  std::uint64_t processor_hot;
  std::uint64_t power;
  std::uint64_t socket_heat;
  std::uint64_t regulator_heat;
  std::uint64_t memory_heat;
  std::array<std::uint64_t, 8192> rest;
};

/// The library of ROCm 7.0. Before it, `Violations` had other layouts.
inline constexpr std::uint32_t kFirstWithKnownViolations = 26;
inline constexpr std::uint64_t kGpus = 2;
inline constexpr int kCoreClock = 0;
inline constexpr int kMemoryClock = 4;

/// An address as the library packs it.
constexpr std::uint64_t packed(std::uint64_t domain, std::uint64_t bus, std::uint64_t device,
                               std::uint64_t function) {
  return (domain << 16) | (bus << 8) | (device << 3) | function;
}

inline constexpr Call<std::uint64_t> kInit{"amdsmi_init"};
inline constexpr Call<Version*> kVersion{"amdsmi_get_lib_version"};
inline constexpr Call<std::uint64_t, Card*> kFindCard{"amdsmi_get_processor_handle_from_bdf"};
inline constexpr Call<Card, DriverInfo*> kDriver{"amdsmi_get_gpu_driver_info"};
inline constexpr Call<Card, int, ClockInfo*> kClock{"amdsmi_get_clock_info"};
inline constexpr Call<Card, Violations*> kViolations{"amdsmi_get_violation_status"};
/// The count, the microjoules in one, and a time.
inline constexpr Call<Card, std::uint64_t*, float*, std::uint64_t*> kEnergy{
    "amdsmi_get_energy_count"};
/// With room for none, it gives their number.
inline constexpr Call<Card, std::uint32_t*, void*> kProcesses{"amdsmi_get_gpu_process_list"};

}  // namespace torchgauge::amd_smi
