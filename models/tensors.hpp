#pragma once

#include <ATen/core/Tensor.h>

#include <string>

#include "harness/io/safetensors.hpp"
#include "harness/results/series.hpp"
#include "models/context.hpp"

namespace torchgauge::models {

at::ScalarType scalar_type(Dtype dtype);
at::ScalarType scalar_type(std::string_view torch_name);

TensorLayout layout_of(at::ScalarType type, at::IntArrayRef shape);

/// A tensor over the file's own bytes, which keeps the mapping alive. Only one that the file
/// misaligns is copied. Writing to it is for files from Safetensors::create alone.
at::Tensor mapped_tensor(const Safetensors& file, const std::string& name);

/// All those of a file, or with no file none, as copies with these options.
NamedTensors read_tensors(const std::optional<std::string>& path, at::TensorOptions options);

}  // namespace torchgauge::models
