#include "models/checkpoint.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/base/json.hpp"
#include "models/tensors.hpp"

namespace torchgauge::models {
namespace {

using FileOf = std::map<std::string, std::shared_ptr<const Safetensors>>;

FileOf open_shards(const fs::path& index_path) {
  const Json weight_map = read_json_object(index_path).value("weight_map", Json());
  if (!weight_map.is_object())
    throw InputError("{}: has no \"weight_map\" object", index_path.string());
  FileOf shards;
  FileOf file_of;
  for (const auto& [name, shard] : weight_map.items()) {
    const fs::path file = shard.is_string() ? shard.get<std::string>() : "";
    if (file.empty() || file != file.filename() || file == "..") {
      throw InputError("{}: tensor \"{}\": the shard {} is not a file in the same folder",
                       index_path.string(), name, dump_json(shard));
    }
    auto& opened = shards[file];
    if (!opened)
      opened = std::make_shared<Safetensors>(Safetensors::open(index_path.parent_path() / file));
    if (!opened->tensors().contains(name)) {
      throw InputError("{}: lacks the tensor \"{}\" that the index places in it",
                       opened->path().string(), name);
    }
    file_of[name] = opened;
  }
  return file_of;
}

/// Makes the load pay for reading the file, and not the first run.
void touch_pages(std::span<const std::byte> bytes) {
  constexpr std::size_t kPageBytes = 4096;
  for (std::size_t i = 0; i < bytes.size(); i += kPageBytes) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(&bytes[i]);
  }
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& folder, at::Device device)
    : folder_(folder), device_(device) {
  const fs::path single = folder / "model.safetensors";
  const fs::path index = folder / "model.safetensors.index.json";
  if (fs::exists(single)) {
    const auto file = std::make_shared<Safetensors>(Safetensors::open(single));
    for (const auto& [name, tensor] : file->tensors()) file_of_[name] = file;
  } else if (fs::exists(index)) {
    file_of_ = open_shards(index);
  } else {
    throw InputError(
        "{}: has no {} and no {}; only safetensors are read, and `--weights random` needs none",
        folder.string(), single.filename().string(), index.filename().string());
  }
}

const Safetensors& Checkpoint::checked_file(const WeightSpec& spec) const {
  const auto found = file_of_.find(spec.name);
  if (found == file_of_.end()) {
    throw InputError("{}: the checkpoint lacks the tensor \"{}\" that the config calls for",
                     folder_.string(), spec.name);
  }
  const Safetensors& file = *found->second;
  const TensorLayout& layout = file.at(spec.name).layout;
  if (layout.shape != spec.shape) {
    throw InputError("{}: tensor \"{}\": its shape is {}, and the config calls for {}",
                     file.path().string(), spec.name, layout.shape, spec.shape);
  }
  if (!std::set<std::string>{"F32", "BF16", "F16", "F64"}.contains(layout.dtype)) {
    throw InputError("{}: tensor \"{}\": weights of dtype {} are not implemented",
                     file.path().string(), spec.name, layout.dtype);
  }
  return file;
}

at::Tensor Checkpoint::get(const WeightSpec& spec) {
  const Safetensors& file = checked_file(spec);
  touch_pages(file.at(spec.name).bytes);
  return mapped_tensor(file, spec.name).to(device_);
}

void Checkpoint::validate(const WeightList& wanted) const {
  FileOf unused = file_of_;
  for (const WeightSpec& spec : wanted.specs) {
    std::ignore = checked_file(spec);
    unused.erase(spec.name);
  }
  for (const auto& [name, original] : wanted.ties) {
    const auto copy = unused.extract(name);
    if (copy && !mapped_tensor(*copy.mapped(), name)
                     .equal(mapped_tensor(*file_of_.at(original), original))) {
      throw InputError("{}: \"tie_word_embeddings\" is true, but \"{}\" differs from \"{}\"",
                       folder_.string(), name, original);
    }
  }
  for (const auto& [name, file] : unused) {
    // Old checkpoints hold this buffer, which the config determines.
    if (name.ends_with("rotary_emb.inv_freq")) continue;
    throw InputError("{}: tensor \"{}\": the model that the config describes has no place for it",
                     file->path().string(), name);
  }
}

bool Checkpoint::mappable_as(const WeightList& wanted, at::ScalarType type) const {
  return std::ranges::all_of(wanted.specs, [&](const WeightSpec& spec) {
    const StoredTensor& tensor = checked_file(spec).at(spec.name);
    return tensor.layout == layout_of(type, spec.shape) &&
           reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % c10::elementSize(type) == 0;
  });
}

}  // namespace torchgauge::models
