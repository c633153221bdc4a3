#pragma once

#include "harness/environment/installation.hpp"
#include "harness/process/workers.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// This machine's devices, as the worker sees them.
class Hardware {
 public:
  Hardware(const Installation& installation, Workers& workers, Progress& progress)
      : installation_(installation), workers_(workers), progress_(progress) {}

  /// Asked once. Throws an EnvironmentError if the worker does not start.
  const protocol::Hello::Reply& survey();

  /// The GPU if there is one, and else the CPU. It is an EnvironmentError if the machine has a GPU
  /// that a GPU build of torch cannot use.
  Device best_device();

  /// Throws an EnvironmentError that says why there is no such GPU.
  const protocol::Gpu& gpu(DeviceChoice choice);

  /// A card's memory, or the host's as far as this process may use it.
  double capacity_bytes(DeviceChoice choice);

  /// Measured when first asked for, and then remembered for a day. With `afresh` nothing of
  /// another run is used, and what is measured on a `doubtful` card is not kept for one. It is an
  /// EnvironmentError if other work disturbs the measurement.
  Limits limits(const Case& spec, bool afresh, bool doubtful);

  /// The case's GPU by its address, or none.
  std::set<std::string> gpus_of(const Case& spec);

 private:
  Limits measure_limits(const Case& spec, const protocol::MeasureLimits& request);

  const Installation& installation_;
  Workers& workers_;
  Progress& progress_;
  std::optional<protocol::Hello::Reply> survey_;
  std::map<std::string, Limits> measured_;
};

/// The visible-devices variables that are set, such as `CUDA_VISIBLE_DEVICES="2,3"`.
std::vector<std::string> visible_devices_settings();

/// The command with the case's GPU as the first that it sees. So no worker, a user's own included,
/// needs to be told an index.
Command on_device_of(const Case& spec, Command command);

}  // namespace torchgauge
