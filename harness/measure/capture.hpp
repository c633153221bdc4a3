#pragma once

#include <fmt/ranges.h>

#include "harness/io/safetensors.hpp"
#include "harness/measure/plan.hpp"

namespace torchgauge {

/// What a worker wrote of one run that gives logits.
struct Capture {
  /// Throws if it is not of the plan's work, or if a token is not the most likely by its logits.
  Capture(const LaunchPlan& plan, fs::path written);

  fs::path path;
  Safetensors file;
  std::span<const float> logits;
  std::vector<std::int64_t> tokens;  ///< That it generated, row after row.
  /// The file of its routers' choices, and their digest. Only the plan's own capture has them.
  std::optional<fs::path> experts;
  std::string experts_digest;
};

/// [batch, steps, vocabulary]
std::vector<std::int64_t> logits_shape(const LaunchPlan& plan);

/// A worker's tensor, which must have this type and shape.
template <typename Number>
std::span<const Number> numbers(const Safetensors& file, const std::string& name,
                                const std::vector<std::int64_t>& shape) {
  const TensorLayout wanted{
      .dtype = fmt::format("{}{}", std::is_integral_v<Number> ? 'I' : 'F', 8 * sizeof(Number)),
      .shape = shape};
  const StoredTensor& tensor = file.at(name);
  if (tensor.layout != wanted ||
      reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % alignof(Number) != 0) {
    throw Error("\"{}\" was written as {} {}, and must be {} {}, aligned", name,
                tensor.layout.dtype, tensor.layout.shape, wanted.dtype, wanted.shape);
  }
  return {reinterpret_cast<const Number*>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(Number)};
}

}  // namespace torchgauge
