#pragma once

#include <map>
#include <set>
#include <string>

#include "harness/io/safetensors.hpp"
#include "models/weights.hpp"

namespace torchgauge::models {

/// A folder's `model.safetensors`, or the shards that its index names.
class Checkpoint : public WeightSource {
 public:
  /// With what a model wants, a tensor is found under the model's own name for it.
  Checkpoint(const fs::path& folder, at::Device device, const WeightList& wanted = {});

  /// On the CPU this is the mapped file itself, with its pages read in. MXFP4 is dequantised.
  at::Tensor get(const WeightSpec& spec) override;

  /// The same for a tensor that is stored in exactly this type, which may be a quantised one.
  at::Tensor get_as(const WeightSpec& spec, at::ScalarType type);

  /// Throws an InputError unless the checkpoint holds what the model asks for, and nothing else.
  void validate(const WeightList& wanted) const;

  /// Whether it holds different values for two tensors that the config ties.
  [[nodiscard]] bool unties(const WeightList& wanted) const;

  /// Whether every tensor can be used in place, under its own name, as `type`.
  [[nodiscard]] bool mappable_as(const WeightList& wanted, at::ScalarType type) const;

 private:
  struct Entry {
    std::shared_ptr<const Safetensors> file;
    std::string stored_name;

    [[nodiscard]] const StoredTensor& stored() const { return file->at(stored_name); }
    [[nodiscard]] at::Tensor mapped() const;
  };

  /// Gives a tensor the name that the model wants, unless another has it.
  void rename(const std::string& stored, const std::string& own);
  /// The tensor, or its MXFP4 blocks and scales, by name.
  [[nodiscard]] std::map<std::string, Entry> checked_parts(const WeightSpec& spec) const;
  [[nodiscard]] const Entry& checked(const std::string& name,
                                     const std::vector<std::int64_t>& shape,
                                     const std::set<std::string>& dtypes) const;

  fs::path folder_;
  at::Device device_;
  std::map<std::string, Entry> entries_;
};

}  // namespace torchgauge::models
