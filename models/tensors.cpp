#include "models/tensors.hpp"

#include <ATen/ops/empty.h>
#include <ATen/ops/from_blob.h>

#include <algorithm>
#include <cstring>

namespace torchgauge::models {
namespace {

struct StoredType {
  std::string_view name;
  at::ScalarType type;
};

constexpr std::array<StoredType, 6> kStoredTypes{{{"F64", at::kDouble},
                                                  {"F32", at::kFloat},
                                                  {"BF16", at::kBFloat16},
                                                  {"F16", at::kHalf},
                                                  {"I64", at::kLong},
                                                  {"U8", at::kByte}}};

}  // namespace

at::ScalarType scalar_type(Dtype dtype) {
  return std::array{at::kFloat, at::kBFloat16, at::kHalf}.at(static_cast<std::size_t>(dtype));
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
