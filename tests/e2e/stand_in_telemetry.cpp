// Stands in for NVML and for AMD SMI, with two cards whose readings are made up. CARD_* variables
// set their state.

#include <unistd.h>

#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "harness/telemetry/amd_smi_calls.hpp"
#include "harness/telemetry/nvml_calls.hpp"

namespace {

using namespace torchgauge;

constexpr int kRefused = 3;
constexpr double kWatts = 200;

struct Card {
  const char* address;
  std::uint64_t packed;
  std::uint32_t core_mhz;
  std::uint32_t memory_mhz;
};

// In another order than the stand-in worker's.
std::array<Card, 2> cards{
    {{"0001:B3:02.1", 0x1'B311, 1200, 900}, {"0000:17:00.0", 0x1700, 1980, 2619}}};

std::uint64_t setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? 0 : std::strtoull(text, nullptr, 0);
}

int status() { return setting("CARD_TELLS_NOTHING") != 0 ? kRefused : 0; }

double joules() {
  return kWatts *
         std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The caller's children, which are its workers, and the others.
std::vector<std::uint32_t> processes() {
  if (setting("CARD_HIDES_PROCESSES") != 0) return {};
  std::vector<std::uint32_t> ids(setting("CARD_OTHERS"), 1);
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::uint32_t pid = 0;
    std::string skipped;
    pid_t parent = 0;
    std::ifstream(entry.path() / "stat") >> pid >> skipped >> skipped >> parent;
    if (parent == getpid())
      ids.push_back(pid + static_cast<std::uint32_t>(setting("CARD_PID_OFFSET")));
  }
  return ids;
}

int find(void** found, const auto& matches) {
  for (Card& card : cards) {
    if (matches(card)) *found = &card;
  }
  return *found == nullptr ? kRefused : 0;
}

std::uint32_t clock_of(void* card, bool memory) {
  return memory ? static_cast<Card*>(card)->memory_mhz : static_cast<Card*>(card)->core_mhz;
}

}  // namespace

// NOLINTBEGIN(misc-use-internal-linkage): they are looked up by name.
extern "C" {

int nvmlInit_v2() { return static_cast<int>(setting("CARD_INIT_ERROR")); }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvml::Card* found) {
  return find(found, [&](const Card& card) { return strcasecmp(card.address, address) == 0; });
}

int nvmlSystemGetDriverVersion(char* text, std::uint32_t length) {
  std::strncpy(text, "stand-in", length);
  return status();
}

int nvmlDeviceGetClockInfo(nvml::Card card, int kind, std::uint32_t* mhz) {
  *mhz = clock_of(card, kind == nvml::kMemoryClock);
  return status();
}

int nvmlDeviceGetCurrentClocksEventReasons(nvml::Card /*card*/, std::uint64_t* bits) {
  *bits = setting("CARD_EVENTS");
  return status();
}

int nvmlDeviceGetComputeMode(nvml::Card /*card*/, int* mode) {
  *mode = static_cast<int>(setting("CARD_COMPUTE_MODE"));
  return status();
}

int nvmlDeviceGetTotalEnergyConsumption(nvml::Card /*card*/, std::uint64_t* millijoules) {
  *millijoules = static_cast<std::uint64_t>(1000 * joules());
  return status();
}

int nvmlDeviceGetComputeRunningProcesses_v3(nvml::Card /*card*/, std::uint32_t* count,
                                            nvml::ProcessInfo* list) {
  *count = 0;
  for (const std::uint32_t pid : processes()) list[(*count)++] = {.pid = pid};
  return status();
}

int amdsmi_init(std::uint64_t /*flags*/) { return nvmlInit_v2(); }

int amdsmi_get_lib_version(amd_smi::Version* version) {
  version->major = amd_smi::kFirstWithKnownViolations - (setting("CARD_OLD_LIBRARY") != 0 ? 1 : 0);
  return 0;
}

int amdsmi_get_processor_handle_from_bdf(std::uint64_t packed, amd_smi::Card* found) {
  return find(found, [&](const Card& card) { return card.packed == packed; });
}

int amdsmi_get_gpu_driver_info(amd_smi::Card /*card*/, amd_smi::DriverInfo* info) {
  return nvmlSystemGetDriverVersion(info->version.data(), 256);
}

int amdsmi_get_clock_info(amd_smi::Card card, int kind, amd_smi::ClockInfo* info) {
  info->mhz = clock_of(card, kind == amd_smi::kMemoryClock);
  return status();
}

/// It was throttled in the past, and is now by NVML's bits for power and heat.
int amdsmi_get_violation_status(amd_smi::Card /*card*/, amd_smi::Violations* seen) {
  static std::uint64_t calls = 0;
  ++calls;
  const auto count = [](std::uint64_t bit) {
    return 50 + ((setting("CARD_EVENTS") & bit) * calls);
  };
  *seen = {.processor_hot = UINT64_MAX, .power = count(0x4), .memory_heat = count(0x20)};
  return status();
}

int amdsmi_get_energy_count(amd_smi::Card /*card*/, std::uint64_t* count, float* microjoules,
                            std::uint64_t* /*time*/) {
  *microjoules = 15.25;
  *count = static_cast<std::uint64_t>(1e6 * joules() / *microjoules);
  return status();
}

int amdsmi_get_gpu_process_list(amd_smi::Card /*card*/, std::uint32_t* count, void* /*list*/) {
  *count = static_cast<std::uint32_t>(processes().size());
  return status();
}

}  // extern "C"
// NOLINTEND(misc-use-internal-linkage)
