#pragma once

#include <c10/core/Device.h>
#include <c10/core/Event.h>

#include <chrono>
#include <optional>

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {

/// Sets the threads and the numerics that timing and checking share, and returns the device.
c10::Device prepare_device(Device device, std::int64_t threads, Numerics numerics);

/// As they stand now.
Numerics numerics_of(c10::Device device);

void synchronize(c10::Device device);

/// A point in a device's work. Marking one on a GPU queues an event, and does not wait for it.
class Moment {
 public:
  explicit Moment(c10::Device device);

  /// By the host's clock, it is put back by the time that the work has been `paused`.
  void mark(std::chrono::steady_clock::duration paused = {});
  /// Waits for the device to reach this moment.
  [[nodiscard]] double milliseconds_since(const Moment& earlier) const;
  /// By the host's clock, where the other is a GPU's.
  [[nodiscard]] std::optional<double> wall_milliseconds_ago() const;

 private:
  c10::Device device_;
  std::optional<c10::Event> event_;
  std::chrono::steady_clock::time_point time_;
};

/// What this process holds now.
Footprint footprint(c10::Device device);

/// The highest memory use since construction.
class PeakMemory {
 public:
  explicit PeakMemory(c10::Device device);
  [[nodiscard]] protocol::MeasureMemory::Reply read() const;

 private:
  c10::Device device_;
  bool host_was_reset_;
};

}  // namespace torchgauge::worker
