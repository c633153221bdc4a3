#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/base/files.hpp"

namespace torchgauge {

struct TensorLayout {
  std::string dtype;  ///< As the format spells it: "F32", "BF16", "I64".
  std::vector<std::int64_t> shape;
  bool operator==(const TensorLayout&) const = default;
};

/// A tensor inside a mapped file. Its bytes need not be aligned.
struct StoredTensor {
  TensorLayout layout;
  std::span<std::byte> bytes;
};

/// A mapped safetensors file. Copies share the mapping.
class Safetensors {
 public:
  /// Opens a file for reading, and checks every dtype, shape and offset.
  static Safetensors open(const fs::path& path);
  /// Creates a file of zeroed tensors, to be filled in place.
  static Safetensors create(const fs::path& path,
                            const std::map<std::string, TensorLayout>& layouts);

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const std::shared_ptr<MappedFile>& mapping() const { return mapping_; }
  [[nodiscard]] const std::map<std::string, StoredTensor>& tensors() const { return tensors_; }
  [[nodiscard]] const StoredTensor& at(const std::string& name) const;

 private:
  Safetensors(fs::path path, std::shared_ptr<MappedFile> mapping);

  fs::path path_;
  std::shared_ptr<MappedFile> mapping_;
  std::map<std::string, StoredTensor> tensors_;
};

}  // namespace torchgauge
