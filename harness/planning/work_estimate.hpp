#pragma once

#include "harness/protocol/model_shape.hpp"
#include "harness/tasks/tasks.hpp"

// A workload's distance from the device's limits. docs/devices.md says what is counted.

namespace torchgauge {

inline double real(std::int64_t count) { return static_cast<double>(count); }
inline double entry_bytes(Dtype dtype) { return dtype == Dtype::kFloat32 ? 4 : 2; }

/// Of the recurrent layers, for the whole batch. It counts as a part of the cache.
double state_bytes(const protocol::ModelShape& model, const Series& series);

WorkEstimate estimate_work(const protocol::ModelShape& model, const Series& series);

/// What a pass waits for other devices.
struct Communication {
  double prefill_ms = 0;
  double decode_ms = 0;
};

/// Each pass takes the longer of its arithmetic and its reading, and then its communication.
Prediction roofline(const WorkEstimate& demand, const Limits& limits, const Series& series,
                    Communication communication = {});

/// Sets the shares of the limits from the times that `metrics` has.
void set_limit_shares(const WorkEstimate& demand, const Limits& limits, const Series& series,
                      Metrics& metrics);

}  // namespace torchgauge
