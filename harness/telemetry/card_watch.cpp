#include "harness/telemetry/card_watch.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>

#include "harness/base/system.hpp"

namespace torchgauge {
namespace {

bool descends_from_this_process(std::int64_t pid) {
  while (pid > 0 && pid != getpid()) {
    const auto parent = proc_field(fmt::format("/proc/{}/status", pid), "PPid");
    pid = parse_integer(parent.value_or("")).value_or(0);
  }
  return pid > 0;
}

/// In a container the driver lists the host's ids, or none. Then only their number tells anything,
/// and a list too short to hold our own workers tells nothing.
std::optional<std::int64_t> count_others(const Reading& reading, std::int64_t own_workers) {
  if (!reading.processes || std::ssize(*reading.processes) < own_workers) return std::nullopt;
  const std::int64_t own = std::ranges::count_if(*reading.processes, descends_from_this_process);
  return std::ssize(*reading.processes) - std::max(own, own_workers);
}

void keep_lower(std::optional<double>& kept, std::optional<double> value) {
  if (value && (!kept || value < kept)) kept = value;
}

}  // namespace

CardWatch::CardWatch(Device kind, const std::string& address,
                     const std::optional<std::string>& toolkit)
    : seen_{.address = address} {
  try {
    monitor_ = kind == Device::kRocm ? open_amd_smi(address, toolkit.value_or("/opt/rocm"))
                                     : open_nvml(address);
    seen_.driver = monitor_->driver();
  } catch (const EnvironmentError& error) {
    unreadable_ = fmt::format(
        "throttling and sharing cannot be seen, because {}; put the {} that matches the driver on "
        "LD_LIBRARY_PATH",
        error.what(), kind == Device::kRocm ? "libamd_smi.so" : "libnvidia-ml.so.1");
  }
}

std::optional<std::string> CardWatch::note_throttling(std::set<std::string> causes) {
  if (!seen_.throttling) seen_.throttling.emplace();
  seen_.throttling->insert(causes.begin(), causes.end());
  // Heavy work meets the power limit on a healthy card, and does so alike in every run.
  causes.erase("power");
  if (causes.empty()) return std::nullopt;
  return fmt::format("the GPU was throttled by {}", fmt::join(causes, " and "));
}

std::optional<std::string> CardWatch::during(const std::function<void()>& work) {
  const Monitor::Counts before = monitor_ ? monitor_->throttle_counts() : Monitor::Counts{};
  work();
  if (before.empty()) return std::nullopt;
  std::set<std::string> risen;
  for (const auto& [cause, count] : monitor_->throttle_counts()) {
    if (before.contains(cause) && count > before.at(cause)) risen.insert(cause);
  }
  return note_throttling(risen);
}

std::optional<std::string> CardWatch::look(std::int64_t own_workers) {
  if (!monitor_) return std::nullopt;
  const Reading reading = monitor_->read();
  has_looked_ = true;
  keep_lower(seen_.min_core_mhz, reading.core_mhz);
  keep_lower(seen_.min_memory_mhz, reading.memory_mhz);
  seen_.max_core_mhz = std::max(seen_.max_core_mhz, reading.core_mhz);
  const std::optional<std::int64_t> others = count_others(reading, own_workers);
  seen_.other_processes = std::max(seen_.other_processes, others);
  const auto throttled = reading.throttling ? note_throttling(*reading.throttling) : std::nullopt;
  return others > 0 ? "the GPU was shared with other work" : throttled;
}

bool CardWatch::counts_energy() const {
  return monitor_ && monitor_->joules() && count_others(monitor_->read(), 1) == 0;
}

std::optional<double> CardWatch::joules_of(const std::function<void()>& work) {
  if (!counts_energy()) return std::nullopt;
  const std::optional<double> before = monitor_->joules();
  work();
  const std::optional<double> after = monitor_->joules();
  if (!before || !after || *after <= *before || !counts_energy()) return std::nullopt;
  return *after - *before;
}

std::optional<Telemetry> CardWatch::telemetry() const {
  return monitor_ ? std::optional(seen_) : std::nullopt;
}

std::vector<std::string> CardWatch::warnings() const {
  std::vector<std::string> warnings;
  if (unreadable_) warnings.push_back(*unreadable_);
  if (seen_.throttling && !seen_.throttling->empty()) {
    const std::string clock =
        seen_.min_core_mhz ? fmt::format(", to as low as {:.0f} MHz", *seen_.min_core_mhz) : "";
    warnings.push_back(fmt::format(
        "the GPU was throttled by {}{}; check its cooling and power limit, or have its clocks "
        "locked lower",
        fmt::join(*seen_.throttling, " and "), clock));
  }
  if (has_looked_ && !seen_.other_processes) {
    warnings.emplace_back(
        "the driver does not list the GPU's processes, as under MIG or in some containers, so it "
        "may be shared and no energy is given; run on a whole card, outside the container");
  }
  if (const std::int64_t others = seen_.other_processes.value_or(0); others > 0) {
    warnings.push_back(fmt::format(
        "the GPU was shared with {} other process{}; end them, or choose another with --device",
        others, others == 1 ? "" : "es"));
  }
  return warnings;
}

}  // namespace torchgauge
