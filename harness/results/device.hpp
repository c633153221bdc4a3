#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

#include "harness/base/json.hpp"

// What a result records of the device that it was measured on.

namespace torchgauge {

/// The settings that change a device's arithmetic.
struct Numerics {
  bool tf32 = false;  ///< In products and convolutions, on a GPU.
  bool deterministic = false;
  bool operator==(const Numerics&) const = default;
  JSON_FIELDS(tf32, deterministic)
};

/// A card's state over a workload's samples. What its library does not tell is absent.
struct Telemetry {
  std::string address;  ///< On the PCI bus.
  std::optional<std::string> driver;
  std::optional<double> min_core_mhz;
  std::optional<double> max_core_mhz;
  std::optional<double> min_memory_mhz;
  std::optional<std::set<std::string>> throttling;  ///< Each cause that was seen.
  std::optional<std::int64_t> other_processes;      ///< The most at once.
  JSON_OPTIONAL_FIELDS(address, driver, min_core_mhz, max_core_mhz, min_memory_mhz, throttling,
                       other_processes)
};

/// The most that a device was seen to do.
struct Limits {
  double bytes_per_s = 0;  ///< Read from its memory.
  double flops_per_s = 0;  ///< In products of large matrices.
  JSON_FIELDS(bytes_per_s, flops_per_s)
};

/// The least that a workload asks of a device.
struct WorkEstimate {
  double prefill_flops = 0;            ///< In `forward`, of the whole pass.
  std::optional<double> decode_bytes;  ///< Read in the mean step.
  std::optional<double> prefill_bytes;
  std::optional<double> decode_flops;
  double weight_bytes = 0;
  double cache_bytes = 0;
  JSON_OPTIONAL_FIELDS(prefill_flops, decode_bytes, prefill_bytes, decode_flops, weight_bytes,
                       cache_bytes)
};

}  // namespace torchgauge
