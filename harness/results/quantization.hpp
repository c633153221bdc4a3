#pragma once

#include <array>
#include <cstdint>

#include "harness/base/json.hpp"
#include "harness/base/names.hpp"

namespace torchgauge {

enum class Quantize : std::uint8_t { kNone, kInt8Weight, kInt8Dynamic, kInt4Weight, kFloat8Weight };
constexpr std::array<std::string_view, 5> names_of(Quantize) {
  return {"none", "int8_weight", "int8_dynamic", "int4_weight", "float8_weight"};
}

/// The linear layers' weights that a scheme quantises.
struct QuantizedWeights {
  std::int64_t layers = 0;
  std::int64_t parameters = 0;
  std::int64_t bytes = 0;  ///< With their scales.
  JSON_FIELDS(layers, parameters, bytes)
};

/// What a result records of its quantised model.
struct Quantization {
  QuantizedWeights weights;
  std::int64_t all_parameters = 0;
  std::int64_t positions = 0;  ///< That `kl_divergence` and `top1_agreement` cover.
  bool on_text = false;        ///< If not, on the case's own random tokens.
  JSON_OPTIONAL_FIELDS(weights, all_parameters, positions, on_text)
};

}  // namespace torchgauge
