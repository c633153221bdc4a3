#include "models/checkpoint.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "harness/base/json.hpp"
#include "models/mxfp4.hpp"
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

FileOf open_folder(const fs::path& folder) {
  const fs::path single = folder / "model.safetensors";
  const fs::path index = folder / "model.safetensors.index.json";
  if (!fs::exists(single)) {
    if (fs::exists(index)) return open_shards(index);
    throw InputError(
        "{}: has no {} and no {}; only safetensors are read, and `--weights random` needs none",
        folder.string(), single.filename().string(), index.filename().string());
  }
  const auto file = std::make_shared<Safetensors>(Safetensors::open(single));
  FileOf file_of;
  for (const auto& [name, tensor] : file->tensors()) file_of[name] = file;
  return file_of;
}

std::string own_name(const std::string& stored_name, const Quirks& quirks) {
  for (const auto& [stored, own] : quirks.renames) {
    if (stored_name.starts_with(stored)) return own + stored_name.substr(stored.size());
  }
  return stored_name;
}

/// Makes the load pay for reading the file, and not the first run.
void touch_pages(std::span<const std::byte> bytes) {
  constexpr std::size_t kPageBytes = 4096;
  for (std::size_t i = 0; i < bytes.size(); i += kPageBytes) {
    [[maybe_unused]] const std::byte touched = *static_cast<const volatile std::byte*>(&bytes[i]);
  }
}

}  // namespace

Checkpoint::Checkpoint(const fs::path& folder, at::Device device, const WeightList& wanted)
    : folder_(folder), device_(device) {
  const Quirks& quirks = wanted.quirks;
  std::vector<std::string> unused = quirks.unused;
  unused.emplace_back("rotary_emb.inv_freq");  // Old checkpoints hold what the config determines.
  for (const auto& [name, file] : open_folder(folder)) {
    const std::string own = own_name(name, quirks);
    const auto in_name = [&](const std::string& part) {
      return own.find(part) != std::string::npos;
    };
    if (std::ranges::any_of(unused, in_name)) continue;
    if (!entries_.try_emplace(own, Entry{.file = file, .stored_name = name}).second)
      throw InputError("{}: holds \"{}\" under two names", folder.string(), own);
  }
  // A model that was saved without its head has no "model." or the like before its names.
  for (const WeightSpec& spec : wanted.specs)
    rename(spec.name.substr(spec.name.find('.') + 1), spec.name);
  for (const auto& [name, original] : wanted.ties) rename(name, original);
}

void Checkpoint::rename(const std::string& stored, const std::string& own) {
  if (entries_.contains(own) || !entries_.contains(stored)) return;
  entries_.emplace(own, entries_.at(stored));
  entries_.erase(stored);
}

at::Tensor Checkpoint::Entry::mapped() const { return mapped_tensor(*file, stored_name); }

const Checkpoint::Entry& Checkpoint::checked(const std::string& name,
                                             const std::vector<std::int64_t>& shape,
                                             const std::set<std::string>& dtypes) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) {
    throw InputError("{}: the checkpoint lacks the tensor \"{}\" that the config calls for",
                     folder_.string(), name);
  }
  const Entry& entry = found->second;
  const TensorLayout& layout = entry.stored().layout;
  if (layout.shape != shape) {
    throw InputError("{}: tensor \"{}\": its shape is {}, and the config calls for {}",
                     entry.file->path().string(), entry.stored_name, layout.shape, shape);
  }
  if (!dtypes.contains(layout.dtype)) {
    throw InputError("{}: tensor \"{}\": weights of dtype {} are not implemented",
                     entry.file->path().string(), entry.stored_name, layout.dtype);
  }
  return entry;
}

std::map<std::string, Checkpoint::Entry> Checkpoint::checked_parts(const WeightSpec& spec) const {
  const std::string blocks = spec.name + "_blocks";
  const std::string scales = spec.name + "_scales";
  const std::vector<std::int64_t>& shape = spec.shape;
  if (shape.size() != 3 || shape[1] % kMxfp4Block != 0 || !entries_.contains(blocks))
    return {{spec.name, checked(spec.name, shape, {"F32", "BF16", "F16", "F64"})}};
  const std::int64_t groups = shape[1] / kMxfp4Block;
  return {{blocks, checked(blocks, {shape[0], shape[2], groups, kMxfp4Block / 2}, {"U8"})},
          {scales, checked(scales, {shape[0], shape[2], groups}, {"U8"})}};
}

at::Tensor Checkpoint::get(const WeightSpec& spec) {
  const std::map<std::string, Entry> parts = checked_parts(spec);
  const Entry& first = parts.begin()->second;
  if (parts.size() > 1)
    return dequantise_mxfp4(first.mapped(), parts.rbegin()->second.mapped()).to(device_);
  touch_pages(first.stored().bytes);
  return first.mapped().to(device_);
}

at::Tensor Checkpoint::get_as(const WeightSpec& spec, at::ScalarType type) {
  const Entry& entry = checked(spec.name, spec.shape, {layout_of(type, spec.shape).dtype});
  touch_pages(entry.stored().bytes);
  // The CPU's int8 kernel crashes on a weight that is less aligned than this.
  constexpr std::uintptr_t kAlignment = 16;
  const bool must_move =
      c10::elementSize(type) == 1 &&
      reinterpret_cast<std::uintptr_t>(entry.stored().bytes.data()) % kAlignment != 0;
  return entry.mapped().to(device_, type, /*non_blocking=*/false, /*copy=*/must_move);
}

void Checkpoint::validate(const WeightList& wanted) const {
  std::map<std::string, Entry> left = entries_;
  for (const WeightSpec& spec : wanted.specs) {
    for (const auto& [name, part] : checked_parts(spec)) left.erase(name);
  }
  for (const auto& [name, original] : wanted.ties) left.erase(name);
  if (left.empty()) return;
  const Entry& extra = left.begin()->second;
  throw InputError("{}: tensor \"{}\": the model that the config describes has no place for it",
                   extra.file->path().string(), extra.stored_name);
}

bool Checkpoint::unties(const WeightList& wanted) const {
  return std::ranges::any_of(wanted.ties, [&](const WeightList::Tie& tie) {
    if (!entries_.contains(tie.name)) return false;
    const at::Tensor original = entries_.at(tie.original).mapped();
    return !entries_.at(tie.name).mapped().to(original.dtype()).equal(original);
  });
}

bool Checkpoint::mappable_as(const WeightList& wanted, at::ScalarType type) const {
  return std::ranges::all_of(wanted.specs, [&](const WeightSpec& spec) {
    const Entry entry = checked_parts(spec).begin()->second;
    const StoredTensor& tensor = entry.stored();
    return entry.stored_name == spec.name && tensor.layout == layout_of(type, spec.shape) &&
           reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % c10::elementSize(type) == 0;
  });
}

}  // namespace torchgauge::models
