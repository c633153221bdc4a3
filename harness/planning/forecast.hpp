#pragma once

#include <string>

#include "harness/results/device.hpp"
#include "harness/results/ledger.hpp"
#include "harness/results/series.hpp"

// What `plan` finds. docs/planning.md explains each figure.

namespace torchgauge {

/// A case at one tensor-parallel degree. Sizes are of one device.
struct DeviceFit {
  std::int64_t tensor_parallel = 1;
  std::optional<std::string> obstacle;  ///< Why the model cannot be divided so.
  std::optional<MemoryPlan> memory;
  std::optional<double> memory_bytes;
  bool fits = false;
  std::optional<std::int64_t> largest_batch;
  std::optional<std::int64_t> largest_context;
  // The three times include the communication, and all five are absent where the link is unknown.
  std::optional<double> latency_ms;
  std::optional<double> ttft_ms;
  std::optional<double> tpot_ms;
  std::optional<double> prefill_communication_ms;
  std::optional<double> decode_communication_ms;
  JSON_FIELDS(tensor_parallel, obstacle, memory, memory_bytes, fits, largest_batch, largest_context,
              latency_ms, ttft_ms, tpot_ms, prefill_communication_ms, decode_communication_ms)
};

struct PlannedDevice {
  std::string name;
  double memory_bytes = 0;
  double reserved_bytes = 0;
  Limits limits;
  JSON_FIELDS(name, memory_bytes, reserved_bytes, limits)
};

struct Forecast {
  Series series;
  std::optional<std::string> error;  ///< With one, the rest is unset.
  PlannedDevice hardware;
  std::int64_t parameters = 0;
  std::int64_t loaded_parameters = 0;  ///< Fewer where a vision tower is left out.
  double prefill_flops = 0;
  std::optional<double> decode_flops;
  bool all_to_all_cost = false;  ///< Whether this torch has one.
  std::vector<DeviceFit> degrees;
};

}  // namespace torchgauge
