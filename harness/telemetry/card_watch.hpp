#pragma once

#include <functional>

#include "harness/results/device.hpp"
#include "harness/results/series.hpp"
#include "harness/telemetry/monitor.hpp"

namespace torchgauge {

/// Gathers a card's telemetry, between the samples of one workload.
class CardWatch {
 public:
  /// For a CPU. It reads nothing.
  CardWatch() = default;
  /// A card that cannot be read gives a warning, and no telemetry. `toolkit` is the vendor's
  /// folder.
  CardWatch(Device kind, const std::string& address,
            const std::optional<std::string>& toolkit = std::nullopt);

  // These two return what disturbed the card's times, if anything did.
  /// Runs `work`, and notes any throttling that the card counted meanwhile.
  std::optional<std::string> during(const std::function<void()>& work);
  /// Reads the card, which so many of this process's workers hold, suspended or not.
  std::optional<std::string> look(std::int64_t own_workers);

  /// Whether `joules_of` can give an answer.
  [[nodiscard]] bool counts_energy() const;
  /// What the whole card drew while one worker did `work`, if it is known to have been alone.
  std::optional<double> joules_of(const std::function<void()>& work);

  [[nodiscard]] bool is_exclusive() const { return monitor_ && monitor_->is_exclusive(); }
  [[nodiscard]] std::optional<Telemetry> telemetry() const;
  /// Why the times may be off, or why that is not known. Each says what to do.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  std::optional<std::string> note_throttling(std::set<std::string> causes);

  std::unique_ptr<Monitor> monitor_;
  std::optional<std::string> unreadable_;
  Telemetry seen_;
  bool has_looked_ = false;
};

}  // namespace torchgauge
