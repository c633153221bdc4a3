#pragma once

#include "harness/planning/forecast.hpp"
#include "harness/protocol/tools.hpp"

namespace torchgauge {

/// What is known of a case before any device is chosen.
struct Sizing {
  Series series;
  protocol::ModelShape model_shape;
  std::optional<std::int64_t> max_positions;
  protocol::CountWork::Reply work;
};

/// The case on each of `degree` devices, with its model divided as `split` says.
DeviceFit fit_on_devices(const Sizing& sizing, std::int64_t degree,
                         const protocol::Split::Reply& split, double capacity_bytes,
                         const Limits& limits);

}  // namespace torchgauge
