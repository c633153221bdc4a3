#include "harness/io/safetensors.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "harness/base/json.hpp"

namespace torchgauge {
namespace {

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

constexpr std::size_t kLengthBytes = 8;
constexpr std::uint64_t kMaxHeaderBytes = std::uint64_t{32} << 20;
constexpr std::size_t kDataAlignment = 64;

std::uint64_t element_bytes(const std::string& dtype) {
  static const std::map<std::string, std::uint64_t> sizes{
      {"F64", 8}, {"F32", 4}, {"F16", 2},  {"BF16", 2},    {"I64", 8},
      {"I32", 4}, {"I16", 2}, {"I8", 1},   {"U64", 8},     {"U32", 4},
      {"U16", 2}, {"U8", 1},  {"BOOL", 1}, {"F8_E4M3", 1}, {"F8_E5M2", 1}};
  const auto found = sizes.find(dtype);
  if (found == sizes.end()) throw InputError("unknown dtype \"{}\"", dtype);
  return found->second;
}

std::uint64_t size_bytes(const TensorLayout& layout) {
  auto size = static_cast<std::int64_t>(element_bytes(layout.dtype));
  for (const std::int64_t extent : layout.shape) {
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size)) {
      throw InputError("shape {} is too large", layout.shape);
    }
  }
  return static_cast<std::uint64_t>(size);
}

std::vector<std::int64_t> counts(const Json& entry, const char* key) {
  const auto found = entry.find(key);
  const auto is_count = [](const Json& item) {
    return item.is_number_unsigned() && std::in_range<std::int64_t>(item.get<std::uint64_t>());
  };
  if (found == entry.end() || !found->is_array() || !std::ranges::all_of(*found, is_count)) {
    throw InputError("\"{}\" is not a list of whole numbers", key);
  }
  return found->get<std::vector<std::int64_t>>();
}

StoredTensor read_entry(const Json& entry, std::span<std::byte> data) {
  if (!entry.contains("dtype") || !entry["dtype"].is_string()) throw InputError("no \"dtype\"");
  TensorLayout layout{.dtype = entry["dtype"], .shape = counts(entry, "shape")};
  const std::vector<std::int64_t> offsets = counts(entry, "data_offsets");
  const std::uint64_t size = size_bytes(layout);
  if (offsets.size() != 2 || std::cmp_not_equal(offsets[1] - offsets[0], size)) {
    throw InputError("offsets {} do not span the {} bytes of {} {}", offsets, size, layout.dtype,
                     layout.shape);
  }
  if (std::cmp_greater(offsets[1], data.size())) {
    throw InputError("ends at byte {} of {}: the file is truncated; download it again", offsets[1],
                     data.size());
  }
  return {.layout = std::move(layout),
          .bytes = data.subspan(static_cast<std::size_t>(offsets[0]), size)};
}

/// The format allows neither gaps nor overlaps, so either means damage.
void require_tiling(const fs::path& path, const std::map<std::string, StoredTensor>& tensors,
                    std::span<std::byte> data) {
  std::vector<std::tuple<const std::byte*, std::size_t, std::string_view>> extents;
  extents.reserve(tensors.size());
  for (const auto& [name, tensor] : tensors)
    extents.emplace_back(tensor.bytes.data(), tensor.bytes.size(), name);
  std::ranges::sort(extents);
  const std::byte* next = data.data();
  for (const auto& [start, size, name] : extents) {
    if (start != next) {
      throw InputError("{}: tensor \"{}\": {}", path.string(), name,
                       start < next ? "overlaps another tensor" : "follows a gap in the data");
    }
    next += size;
  }
  if (const auto extra = data.data() + data.size() - next; extra != 0) {
    throw InputError("{}: {} bytes follow the last tensor", path.string(), extra);
  }
}

std::size_t header_length(const fs::path& path, std::span<const std::byte> file) {
  std::uint64_t length = 0;
  if (file.size() >= kLengthBytes) std::memcpy(&length, file.data(), kLengthBytes);
  if (std::memcmp(&length, "version ", kLengthBytes) == 0) {
    throw InputError("{}: a Git LFS pointer, not the weights; run `git lfs pull`", path.string());
  }
  if (length > kMaxHeaderBytes) {
    throw InputError(
        "{}: not a safetensors file, or its header of {} bytes is past the limit of {}",
        path.string(), length, format_bytes(kMaxHeaderBytes));
  }
  if (kLengthBytes + length > file.size()) {
    throw InputError("{}: ends inside its header: the file is truncated; download it again",
                     path.string());
  }
  return length;
}

}  // namespace

Safetensors::Safetensors(fs::path path, std::shared_ptr<MappedFile> mapping)
    : path_(std::move(path)), mapping_(std::move(mapping)) {
  const std::span<std::byte> file = mapping_->bytes();
  const std::size_t length = header_length(path_, file);
  const std::span<std::byte> text = file.subspan(kLengthBytes, length);
  const Json header =
      parse_json({reinterpret_cast<const char*>(text.data()), length}, path_.string() + ": header");
  if (!header.is_object()) throw InputError("{}: the header is not a JSON object", path_.string());

  const std::span<std::byte> data = file.subspan(kLengthBytes + length);
  for (const auto& item : header.items()) {
    if (item.key() == "__metadata__") continue;
    within(fmt::format("{}: tensor \"{}\"", path_.string(), item.key()),
           [&] { tensors_.emplace(item.key(), read_entry(item.value(), data)); });
  }
  require_tiling(path_, tensors_, data);
}

Safetensors Safetensors::open(const fs::path& path) {
  return {path, std::make_shared<MappedFile>(path)};
}

Safetensors Safetensors::create(const fs::path& path,
                                const std::map<std::string, TensorLayout>& layouts) {
  Json header{{"__metadata__", {{"format", "pt"}}}};
  std::uint64_t end = 0;
  // Wide elements go first, which keeps every tensor aligned with no gaps.
  for (const std::uint64_t width : {8U, 4U, 2U, 1U}) {
    for (const auto& [name, layout] : layouts) {
      if (element_bytes(layout.dtype) != width) continue;
      const std::uint64_t start = std::exchange(end, end + size_bytes(layout));
      header[name] = {
          {"dtype", layout.dtype}, {"shape", layout.shape}, {"data_offsets", {start, end}}};
    }
  }
  std::string text = header.dump();
  while ((kLengthBytes + text.size()) % kDataAlignment != 0) text += ' ';

  const std::uint64_t length = text.size();
  auto mapping = std::make_shared<MappedFile>(path, kLengthBytes + length + end);
  std::memcpy(mapping->bytes().data(), &length, kLengthBytes);
  std::memcpy(&mapping->bytes()[kLengthBytes], text.data(), length);
  return {path, std::move(mapping)};
}

const StoredTensor& Safetensors::at(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw InputError("{}: has no tensor \"{}\"", path_.string(), name);
  return found->second;
}

}  // namespace torchgauge
