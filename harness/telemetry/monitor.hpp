#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace torchgauge {

/// A card's state at one moment. What its library does not tell is absent.
struct Reading {
  std::optional<double> core_mhz;
  std::optional<double> memory_mhz;
  std::optional<std::set<std::string>> throttling;
  /// The id of each process that computes on it, or 0 where that is not known.
  std::optional<std::vector<std::int64_t>> processes;
};

/// Reads one card through its vendor's library, and never sets anything.
class Monitor {
 public:
  using Counts = std::map<std::string, std::uint64_t>;

  Monitor() = default;
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;
  virtual ~Monitor() = default;

  [[nodiscard]] virtual std::optional<std::string> driver() const = 0;
  [[nodiscard]] virtual Reading read() const = 0;
  /// A running total.
  [[nodiscard]] virtual std::optional<double> joules() const = 0;
  /// Whether its compute mode admits one process at a time.
  [[nodiscard]] virtual bool is_exclusive() const { return false; }
  /// Running totals by cause, from a vendor that has these in place of `Reading::throttling`. It
  /// may block for 100 ms.
  [[nodiscard]] virtual Counts throttle_counts() const { return {}; }
};

// Each finds the card by its PCI address, such as "0000:17:00.0", since the libraries number cards
// otherwise than torch does. They throw an EnvironmentError that says why they cannot.
std::unique_ptr<Monitor> open_nvml(const std::string& address);
std::unique_ptr<Monitor> open_amd_smi(const std::string& address, const std::string& rocm_folder);

}  // namespace torchgauge
