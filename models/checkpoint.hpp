#pragma once

#include <map>
#include <string>

#include "harness/formats/safetensors.hpp"
#include "models/weights.hpp"

namespace torchgauge::models {

/// A folder's `model.safetensors`, or the shards that its index names.
class Checkpoint : public WeightSource {
 public:
  Checkpoint(const fs::path& folder, at::Device device);

  /// On the CPU this is the mapped file itself, with its pages read in.
  at::Tensor get(const WeightSpec& spec) override;

  /// Throws an InputError unless the checkpoint holds what the model asks for, and nothing else.
  void validate(const WeightList& wanted) const;

  /// Whether every tensor can be used in place as `type`.
  [[nodiscard]] bool mappable_as(const WeightList& wanted, at::ScalarType type) const;

 private:
  [[nodiscard]] const Safetensors& checked_file(const WeightSpec& spec) const;

  fs::path folder_;
  at::Device device_;
  std::map<std::string, std::shared_ptr<const Safetensors>> file_of_;
};

}  // namespace torchgauge::models
