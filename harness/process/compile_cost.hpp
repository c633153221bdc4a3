#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "harness/base/json.hpp"

namespace torchgauge {

struct StageCost {
  std::string stage;
  double seconds = 0;
  std::optional<double> peak_host_bytes;
  JSON_FIELDS(stage, seconds, peak_host_bytes)
};

/// Of one compile, or of several one after another.
struct CompileCost {
  double compile_s = 0;
  std::map<std::string, double> stage_s;
  std::optional<double> peak_host_bytes;
  std::optional<double> peak_device_bytes;

  void add(const CompileCost& later) {
    compile_s += later.compile_s;
    for (const auto& [stage, seconds] : later.stage_s) stage_s[stage] += seconds;
    peak_host_bytes = std::max(peak_host_bytes, later.peak_host_bytes);
    peak_device_bytes = std::max(peak_device_bytes, later.peak_device_bytes);
  }
};

}  // namespace torchgauge
