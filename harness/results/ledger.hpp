#pragma once

#include <optional>
#include <vector>

#include "harness/base/json.hpp"

// Planned memory beside measured. docs/memory.md explains each figure.

namespace torchgauge {

/// What a workload should need. A program that plans its own arenas keeps the cache and the
/// activations in them, and those two are then absent.
struct MemoryPlan {
  double weight_bytes = 0;
  std::optional<double> cache_bytes;
  std::optional<double> activation_bytes;
  double logit_bytes = 0;
  std::vector<double> arena_bytes;
  JSON_OPTIONAL_FIELDS(weight_bytes, cache_bytes, activation_bytes, logit_bytes, arena_bytes)

  /// From the load on.
  [[nodiscard]] double kept_bytes() const {
    double bytes = weight_bytes + cache_bytes.value_or(0);
    for (const double arena : arena_bytes) bytes += arena;
    return bytes;
  }
  [[nodiscard]] double peak_bytes() const {
    return kept_bytes() + activation_bytes.value_or(0) + logit_bytes;
  }
};

/// What a worker holds at one moment.
struct Footprint {
  std::optional<double> anonymous_bytes;
  std::optional<double> file_bytes;
  std::optional<double> device_bytes;
  JSON_OPTIONAL_FIELDS(anonymous_bytes, file_bytes, device_bytes)

  [[nodiscard]] std::optional<double> host_bytes() const {
    return anonymous_bytes && file_bytes ? std::optional(*anonymous_bytes + *file_bytes)
                                         : std::nullopt;
  }
};

enum class LedgerStage : std::uint8_t { kStart, kLoad, kPrefill, kDecode, kPeak };
constexpr std::array<std::string_view, 5> names_of(LedgerStage) {
  return {"start", "load", "prefill", "decode", "peak"};
}

struct LedgerEntry {
  LedgerStage stage = LedgerStage::kStart;
  std::optional<double> anonymous_bytes;
  std::optional<double> file_bytes;
  std::optional<double> device_bytes;
  // These three are of the memory that the model is in.
  std::optional<double> measured_bytes;
  std::optional<double> planned_bytes;  ///< With what the worker held at its start.
  std::optional<double> remainder_bytes;
  JSON_OPTIONAL_FIELDS(stage, anonymous_bytes, file_bytes, device_bytes, measured_bytes,
                       planned_bytes, remainder_bytes)
};

enum class Memory : std::uint8_t { kHost, kDevice };
constexpr std::array<std::string_view, 2> names_of(Memory) { return {"host", "device"}; }

struct Ledger {
  Memory memory = Memory::kHost;  ///< The one that the model is in.
  std::optional<MemoryPlan> planned;
  std::vector<LedgerEntry> stages;
  JSON_OPTIONAL_FIELDS(memory, planned, stages)
};

/// What was to be expected of a case. The times are the least that its device's limits allow.
struct Prediction {
  std::optional<double> latency_ms;
  std::optional<double> ttft_ms;
  std::optional<double> tpot_ms;
  std::optional<double> memory_bytes;  ///< The plan's peak.
  JSON_OPTIONAL_FIELDS(latency_ms, ttft_ms, tpot_ms, memory_bytes)
};

}  // namespace torchgauge
