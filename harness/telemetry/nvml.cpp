#include <span>

#include "harness/base/error.hpp"
#include "harness/telemetry/monitor.hpp"
#include "harness/telemetry/nvml_calls.hpp"

namespace torchgauge {
namespace {

class Nvml : public Monitor {
 public:
  explicit Nvml(const std::string& address) : library_({"libnvidia-ml.so.1"}) {
    if (const int error = library_.call(nvml::kInit))
      throw EnvironmentError("NVML does not start (error {})", error);
    if (const int error = library_.call(nvml::kFindCard, address.c_str(), &card_))
      throw EnvironmentError("NVML has no card at {} (error {})", address, error);
  }

  [[nodiscard]] std::optional<std::string> driver() const override {
    std::array<char, 256> text{};
    if (library_.call(nvml::kDriver, text.data(), text.size() - 1) != 0) return std::nullopt;
    return text.data();
  }

  [[nodiscard]] Reading read() const override {
    // These two change soonest once the card is idle.
    const auto causes = throttling();
    return {.core_mhz = clock(nvml::kCoreClock),
            .memory_mhz = clock(nvml::kMemoryClock),
            .throttling = causes,
            .processes = processes()};
  }

  [[nodiscard]] std::optional<double> joules() const override {
    std::uint64_t millijoules = 0;
    if (library_.call(nvml::kMillijoules, card_, &millijoules) != 0) return std::nullopt;
    return static_cast<double>(millijoules) / 1000;
  }

  [[nodiscard]] bool is_exclusive() const override {
    int mode = 0;
    return library_.call(nvml::kComputeMode, card_, &mode) == 0 && mode == nvml::kExclusiveProcess;
  }

 private:
  [[nodiscard]] std::optional<double> clock(int kind) const {
    std::uint32_t mhz = 0;
    if (library_.call(nvml::kClock, card_, kind, &mhz) != 0) return std::nullopt;
    return mhz;
  }

  [[nodiscard]] std::optional<std::set<std::string>> throttling() const {
    std::uint64_t bits = 0;
    if (library_.call(nvml::kClockEvents, card_, &bits) != 0) return std::nullopt;
    std::set<std::string> causes;
    for (const auto& [bit, cause] : nvml::kThrottleCauses) {
      if ((bits & bit) != 0) causes.emplace(cause);
    }
    return causes;
  }

  [[nodiscard]] std::optional<std::vector<std::int64_t>> processes() const {
    std::array<nvml::ProcessInfo, 1024> listed{};
    std::uint32_t count = listed.size();
    if (library_.call(nvml::kProcesses, card_, &count, listed.data()) != 0) return std::nullopt;
    std::vector<std::int64_t> ids;
    for (const nvml::ProcessInfo& process : std::span(listed).first(count))
      ids.push_back(process.pid);
    return ids;
  }

  SharedLibrary library_;
  nvml::Card card_ = nullptr;
};

}  // namespace

std::unique_ptr<Monitor> open_nvml(const std::string& address) {
  return std::make_unique<Nvml>(address);
}

}  // namespace torchgauge
