#include <limits>
#include <regex>

#include "harness/base/error.hpp"
#include "harness/telemetry/amd_smi_calls.hpp"
#include "harness/telemetry/monitor.hpp"

namespace torchgauge {
namespace {

template <typename Number>
bool is_unsupported(Number value) {
  return value == std::numeric_limits<Number>::max();
}

std::uint64_t packed_address(const std::string& address) {
  std::smatch parts;
  if (!std::regex_match(
          address, parts,
          std::regex("([0-9a-f]{1,8}):([0-9a-f]{2}):([0-9a-f]{2})\\.([0-7])", std::regex::icase))) {
    throw EnvironmentError("\"{}\" is not a PCI address", address);
  }
  const auto part = [&](int index) { return std::stoull(parts[index], nullptr, 16); };
  return amd_smi::packed(part(1), part(2), part(3), part(4));
}

/// Debian and pip ship the library under its major version alone, which rises with most releases.
std::vector<std::string> library_names(const std::string& rocm_folder) {
  constexpr int kOldestMajor = 24;
  constexpr int kNewestMajor = 40;
  std::vector<std::string> names;
  for (const std::string& stem :
       {std::string("libamd_smi.so"), rocm_folder + "/lib/libamd_smi.so"}) {
    names.push_back(stem);
    for (int major = kNewestMajor; major >= kOldestMajor; --major)
      names.push_back(fmt::format("{}.{}", stem, major));
  }
  return names;
}

class AmdSmi : public Monitor {
 public:
  AmdSmi(const std::string& address, const std::string& rocm_folder)
      : library_(library_names(rocm_folder)) {
    if (const int error = library_.call(amd_smi::kInit, amd_smi::kGpus))
      throw EnvironmentError("AMD SMI does not start (error {})", error);
    if (const int error = library_.call(amd_smi::kFindCard, packed_address(address), &card_))
      throw EnvironmentError("AMD SMI has no card at {} (error {})", address, error);
  }

  [[nodiscard]] std::optional<std::string> driver() const override {
    amd_smi::DriverInfo info{};
    if (library_.call(amd_smi::kDriver, card_, &info) != 0) return std::nullopt;
    return info.version.data();
  }

  [[nodiscard]] Reading read() const override {
    Reading reading{.core_mhz = clock(amd_smi::kCoreClock),
                    .memory_mhz = clock(amd_smi::kMemoryClock)};
    // The entries' layout differs between releases, so they are only counted.
    std::uint32_t count = 0;
    std::uint64_t no_room = 0;
    if (library_.call(amd_smi::kProcesses, card_, &count, &no_room) == 0)
      reading.processes.emplace(count);
    return reading;
  }

  [[nodiscard]] std::optional<double> joules() const override {
    std::uint64_t count = 0;
    float microjoules = 0;
    std::uint64_t time = 0;
    if (library_.call(amd_smi::kEnergy, card_, &count, &microjoules, &time) != 0 ||
        is_unsupported(count)) {
      return std::nullopt;
    }
    return static_cast<double>(count) * microjoules / 1e6;
  }

  [[nodiscard]] Counts throttle_counts() const override {
    amd_smi::Version version{};
    amd_smi::Violations seen{};
    if (library_.call(amd_smi::kVersion, &version) != 0 ||
        version.major < amd_smi::kFirstWithKnownViolations ||
        library_.call(amd_smi::kViolations, card_, &seen) != 0) {
      return {};
    }
    Counts counts;
    if (!is_unsupported(seen.power)) counts["power"] = seen.power;
    for (const std::uint64_t count :
         {seen.processor_hot, seen.socket_heat, seen.regulator_heat, seen.memory_heat}) {
      if (!is_unsupported(count)) counts["heat"] += count;
    }
    return counts;
  }

 private:
  [[nodiscard]] std::optional<double> clock(int kind) const {
    amd_smi::ClockInfo info{};
    // The firmware's own fields have 16 bits, and all ones where it has no reading.
    if (library_.call(amd_smi::kClock, card_, kind, &info) != 0 ||
        info.mhz >= std::numeric_limits<std::uint16_t>::max()) {
      return std::nullopt;
    }
    return info.mhz;
  }

  SharedLibrary library_;
  amd_smi::Card card_ = nullptr;
};

}  // namespace

std::unique_ptr<Monitor> open_amd_smi(const std::string& address, const std::string& rocm_folder) {
  return std::make_unique<AmdSmi>(address, rocm_folder);
}

}  // namespace torchgauge
