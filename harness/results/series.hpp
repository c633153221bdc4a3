#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "harness/base/fields.hpp"
#include "harness/base/json.hpp"
#include "harness/base/names.hpp"

namespace torchgauge {

/// Stands for what an imported file does not say.
inline constexpr std::string_view kUnknownWord = "unknown";

/// PyTorch's files say `inference` for a forward pass and for generating alike.
enum class Mode : std::uint8_t {
  kForward,
  kGenerate,
  kPrefill,
  kDecode,
  kTrain,
  kInference,
  kTraining,
  kUnknown
};
constexpr std::array<std::string_view, 8> names_of(Mode) {
  return {"forward", "generate",  "prefill",  "decode",
          "train",   "inference", "training", kUnknownWord};
}
constexpr Mode last_runnable(Mode) { return Mode::kTrain; }

enum class Device : std::uint8_t { kCpu, kCuda, kRocm, kXpu, kMps, kHpu, kUnknown };
constexpr std::array<std::string_view, 7> names_of(Device) {
  return {"cpu", "cuda", "rocm", "xpu", "mps", "hpu", kUnknownWord};
}
constexpr Device last_runnable(Device) { return Device::kRocm; }

enum class Dtype : std::uint8_t {
  kFloat32,
  kBfloat16,
  kFloat16,
  kAutocast,
  kAutocastBfloat16,
  kAutocastFloat16,
  kUnknown
};
constexpr std::array<std::string_view, 7> names_of(Dtype) {
  return {"float32", "bfloat16", "float16", "amp", "amp_bf16", "amp_fp16", kUnknownWord};
}
constexpr Dtype last_runnable(Dtype) { return Dtype::kAutocast; }

enum class WeightsKind : std::uint8_t { kPretrained, kRandom, kUnknown };
constexpr std::array<std::string_view, 3> names_of(WeightsKind) {
  return {"pretrained", "random", kUnknownWord};
}
constexpr WeightsKind last_runnable(WeightsKind) { return WeightsKind::kRandom; }

/// What was measured. On one machine, results with equal Series can be compared over time.
struct Series {
  std::string model;
  WeightsKind weights = WeightsKind::kPretrained;
  std::string config;  ///< The suite's `config`, as JSON with sorted keys. Empty without one.
  std::string backend;
  std::string variant = "default";
  std::map<std::string, std::string> options;
  std::string baseline;
  Mode mode = Mode::kForward;
  Device device = Device::kCpu;
  std::string device_name;
  std::int64_t threads = 0;
  Dtype dtype = Dtype::kFloat32;
  std::int64_t batch_size = 0;
  std::int64_t prompt_tokens = 0;
  std::int64_t new_tokens = 0;  ///< 0 in a mode that has none.

  /// Whether Dynamo traces it or its baseline, and so counts graphs and breaks.
  [[nodiscard]] bool is_traced() const { return options.contains("compiler"); }

  /// Whether the model is `FILE.py:FUNCTION`, whose inputs are its own and are no tokens.
  [[nodiscard]] bool is_own_module() const { return options.contains("function"); }
  /// A baseline has the model as it is, with no quantisation and its default attention.
  [[nodiscard]] bool is_its_own_baseline() const {
    return backend == baseline && !options.contains("quantize") && !options.contains("attention");
  }
  /// That of the weights and the inputs.
  [[nodiscard]] Dtype stored_dtype() const {
    return dtype == Dtype::kAutocast ? Dtype::kFloat32 : dtype;
  }
  /// That of the matrix products.
  [[nodiscard]] Dtype compute_dtype() const;
  auto operator<=>(const Series&) const = default;
  TORCHGAUGE_FIELDS(model, weights, backend, variant, options, baseline, mode, device, device_name,
                    threads, dtype, batch_size, prompt_tokens, new_tokens)
};

/// What `torch.autocast` picks by itself.
constexpr Dtype usual_amp_dtype(Device device) {
  return device == Device::kCpu ? Dtype::kBfloat16 : Dtype::kFloat16;
}

/// Such as "1x128+64": batch, prompt tokens and new tokens.
std::string shape_label(const Series& series);

/// One line that patterns match and that files name a case by. People are shown `SeriesNames`.
std::string label(const Series& series);

}  // namespace torchgauge
