#pragma once

#include <ATen/core/Tensor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/error.hpp"

namespace torchgauge::models {

/// Its message lacks the config's place.
class ModelTooLarge : public InputError {
 public:
  using InputError::InputError;
};

struct WeightSpec {
  std::string name;
  std::vector<std::int64_t> shape;
  /// The normal distribution that a random weight is drawn from.
  double mean = 0;
  double deviation = 0;
};

inline constexpr std::int64_t kMaxTensors = 100'000;

/// How an architecture's checkpoints may differ from its parameters.
struct Quirks {
  std::vector<std::pair<std::string, std::string>> renames;  ///< From a stored prefix to its own.
  std::vector<std::string> unused;  ///< Parts of the names of tensors that take no part.
};

/// Where a model gets its tensors. A model's constructor is thus the only list of them.
class WeightSource {
 public:
  WeightSource() = default;
  WeightSource(const WeightSource&) = delete;
  WeightSource& operator=(const WeightSource&) = delete;
  virtual ~WeightSource() = default;

  virtual at::Tensor get(const WeightSpec& spec) = 0;
  /// Says that a checkpoint may hold `name` as a copy of `original`, which the model uses for both.
  virtual void tie(const std::string& /*name*/, const std::string& /*original*/) {}
  virtual void expect(const Quirks& /*quirks*/) {}
};

/// A module's part of the checkpoint's names, as in `weights / "mlp" / "up_proj"`.
class Weights {
 public:
  explicit Weights(WeightSource& source, std::string prefix = "")
      : source_(&source), prefix_(std::move(prefix)) {}

  Weights operator/(const std::string& child) const {
    return Weights(*source_, prefix_ + child + ".");
  }
  Weights operator/(std::int64_t index) const { return *this / std::to_string(index); }

  /// Drawn so that a product with it keeps the input's scale. Smaller weights hide faults.
  [[nodiscard]] at::Tensor matrix(std::int64_t rows, std::int64_t columns) const;
  [[nodiscard]] at::Tensor gain(std::int64_t size, double mean = 1) const;
  [[nodiscard]] at::Tensor bias(std::int64_t size) const;
  [[nodiscard]] at::Tensor tensor(const std::string& name, std::vector<std::int64_t> shape,
                                  double deviation) const;
  /// What a profile calls the module, as harness/operators/trace.hpp reads it.
  [[nodiscard]] std::string label() const { return "torchgauge|module|" + prefix_; }

  void expect(const Quirks& quirks) const { source_->expect(quirks); }
  void tie_to(const Weights& original) const {
    source_->tie(prefix_ + "weight", original.prefix_ + "weight");
  }

 private:
  WeightSource* source_;
  std::string prefix_;
};

/// Notes what a model asks for, and gives it undefined tensors.
class WeightList : public WeightSource {
 public:
  struct Tie {
    std::string name;
    std::string original;
  };

  at::Tensor get(const WeightSpec& spec) override;
  void tie(const std::string& name, const std::string& original) override {
    ties.push_back({name, original});
  }
  void expect(const Quirks& expected) override { quirks = expected; }

  Quirks quirks;
  std::vector<WeightSpec> specs;
  std::vector<Tie> ties;
  std::int64_t parameters = 0;
};

/// Fills a tensor from its spec. The values depend on the seed and the name, and on neither the
/// thread count nor, but for rounding, the dtype.
void fill_random(const at::Tensor& tensor, const WeightSpec& spec, std::uint64_t seed);

}  // namespace torchgauge::models
