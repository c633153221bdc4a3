#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "harness/base/json.hpp"

namespace torchgauge::models {

/// One object of a config.json. It remembers which keys were read, so that a feature that no code
/// asked about is refused instead of ignored. A null value counts as absent, but to the readers
/// that end in `or_none`.
class Config {
 public:
  /// `prefix` is the path to a nested object, as in "rope_scaling.".
  Config(Json values, std::string place, std::string prefix = "");

  /// A positive whole number. With no fallback, the key is required.
  std::int64_t count(const std::string& key, std::optional<std::int64_t> fallback = std::nullopt);
  double positive(const std::string& key, std::optional<double> fallback = std::nullopt);
  /// The fallback is for an absent key, and null means none.
  std::optional<std::int64_t> count_or_none(const std::string& key,
                                            std::optional<std::int64_t> fallback);
  std::optional<double> positive_or_none(const std::string& key, std::optional<double> fallback);
  bool flag(const std::string& key, bool fallback);
  std::string text(const std::string& key, std::optional<std::string> fallback = std::nullopt);
  Config nested(const std::string& key);
  const Json& raw(const std::string& key);

  /// Refuses any value but the one that is implemented.
  void require(const std::string& key, const Json& implemented);
  /// For keys that have no effect on the logits.
  void ignore(std::initializer_list<const char*> keys);
  /// Deals with the keys that transformers may write into the config of any model.
  void pass_over_common_keys();
  /// Refuses the first key that was neither read nor ignored.
  void refuse_unread() const;

  [[noreturn]] void fail(const std::string& key, std::string_view problem) const;

 private:
  Json values_;
  std::string place_;
  std::string prefix_;
  std::set<std::string> read_;
};

}  // namespace torchgauge::models
