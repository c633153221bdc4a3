#include "models/tensors.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstring>

namespace torchgauge::models {
namespace {

struct StoredType {
  std::string_view name;
  std::string_view torch_name;
  at::ScalarType type;
};

constexpr auto kStoredTypes =
    std::to_array<StoredType>({{"F64", "float64", at::kDouble},
                               {"F32", "float32", at::kFloat},
                               {"BF16", "bfloat16", at::kBFloat16},
                               {"F16", "float16", at::kHalf},
                               {"F8_E4M3", "float8_e4m3fn", at::kFloat8_e4m3fn},
                               {"I64", "int64", at::kLong},
                               {"I32", "int32", at::kInt},
                               {"I8", "int8", at::kChar},
                               {"U8", "uint8", at::kByte},
                               {"BOOL", "bool", at::kBool}});

}  // namespace

at::ScalarType scalar_type(Dtype dtype) {
  return std::array{at::kFloat, at::kBFloat16, at::kHalf}.at(static_cast<std::size_t>(dtype));
}

at::ScalarType scalar_type(std::string_view torch_name) {
  const auto* stored = std::ranges::find(kStoredTypes, torch_name, &StoredType::torch_name);
  if (stored == kStoredTypes.end()) throw Error("tensors of {} are not implemented", torch_name);
  return stored->type;
}

TensorLayout layout_of(at::ScalarType type, at::IntArrayRef shape) {
  const auto* stored = std::ranges::find(kStoredTypes, type, &StoredType::type);
  if (stored == kStoredTypes.end())
    throw Error("tensors of {} are not stored", c10::toString(type));
  return {.dtype = std::string(stored->name), .shape = shape.vec()};
}

at::Tensor mapped_tensor(const Safetensors& file, const std::string& name) {
  const StoredTensor& tensor = file.at(name);
  const auto* stored = std::ranges::find(kStoredTypes, tensor.layout.dtype, &StoredType::name);
  if (stored == kStoredTypes.end()) {
    throw InputError("{}: tensor \"{}\": dtype {} is not implemented", file.path().string(), name,
                     tensor.layout.dtype);
  }
  if (reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % c10::elementSize(stored->type) != 0) {
    at::Tensor aligned = at::empty(tensor.layout.shape, stored->type);
    std::memcpy(aligned.data_ptr(), tensor.bytes.data(), tensor.bytes.size());
    return aligned;
  }
  return at::from_blob(
      tensor.bytes.data(), tensor.layout.shape, [mapping = file.mapping()](void*) {}, stored->type);
}

NamedTensors read_tensors(const std::optional<std::string>& path, at::TensorOptions options) {
  NamedTensors tensors;
  if (!path) return tensors;
  const Safetensors file = Safetensors::open(*path);
  for (const auto& [name, stored] : file.tensors())
    tensors[name] = mapped_tensor(file, name).to(options).clone();
  return tensors;
}

}  // namespace torchgauge::models
