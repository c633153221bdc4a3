#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge::models {

/// One object of a config.json. It remembers which keys were read, so that transformers can be
/// asked whether any other has an effect. A null value counts as absent, but to the readers that
/// end in `or_none`.
class Config {
 public:
  Config(Json values, std::string place);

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

  /// Says which value the code stands for, which must be transformers' default. Any other leaves
  /// the key unread.
  void assume(const std::string& key, const Json& implemented);
  /// As JSON pointers, such as "/rope_scaling/mscale".
  [[nodiscard]] std::vector<std::string> unread() const;

  [[noreturn]] void fail(const std::string& key, std::string_view problem) const;

 private:
  enum class Read : std::uint8_t { kWhole, kKeyByKey };

  Json values_;
  std::string place_;
  Json::json_pointer path_;  ///< To this object, if it is nested.
  /// By JSON pointer, and shared with the nested objects.
  std::shared_ptr<std::map<std::string, Read>> read_ =
      std::make_shared<std::map<std::string, Read>>();
};

}  // namespace torchgauge::models
