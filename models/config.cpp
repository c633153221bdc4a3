#include "models/config.hpp"

#include <vector>

namespace torchgauge::models {
namespace {

/// Products of two sizes then fit in 64 bits with room to spare.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 26;

}  // namespace

Config::Config(Json values, std::string place, std::string prefix)
    : values_(std::move(values)), place_(std::move(place)), prefix_(std::move(prefix)) {}

const Json& Config::raw(const std::string& key) {
  read_.insert(key);
  return values_[key];
}

std::int64_t Config::count(const std::string& key, std::optional<std::int64_t> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_number_integer() || value < 1 || value > kMaxCount) {
    fail(key, fmt::format("must be a whole number from 1 to {}", kMaxCount));
  }
  return value;
}

double Config::positive(const std::string& key, std::optional<double> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *fallback;
  if (!value.is_number() || value <= 0) fail(key, "must be a positive number");
  return value;
}

bool Config::flag(const std::string& key, bool fallback) {
  const Json& value = raw(key);
  if (value.is_null()) return fallback;
  if (!value.is_boolean()) fail(key, "must be true or false");
  return value;
}

std::string Config::text(const std::string& key, std::optional<std::string> fallback) {
  const Json& value = raw(key);
  if (value.is_null() && fallback) return *std::move(fallback);
  if (!value.is_string()) fail(key, "must be text");
  return value;
}

Config Config::nested(const std::string& key) {
  const Json& value = raw(key);
  if (!value.is_null() && !value.is_object()) fail(key, "must be an object");
  return {value, place_, prefix_ + key + "."};
}

void Config::require(const std::string& key, const Json& implemented) {
  const Json& value = raw(key);
  if (!value.is_null() && value != implemented) {
    fail(key, fmt::format("is not implemented; only {} is", dump_json(implemented)));
  }
}

void Config::ignore(std::initializer_list<const char*> keys) {
  read_.insert(keys.begin(), keys.end());
}

void Config::refuse_unread() const {
  for (const auto& [key, value] : values_.items()) {
    if (value.is_null() || read_.contains(key)) continue;
    const auto meant = nearest(key, {read_.begin(), read_.end()});
    fail(key,
         meant ? fmt::format("is not implemented; did you mean \"{}\"?", *meant)
               : fmt::format("is not implemented; if it has no effect on the model, drop it with "
                             "`config: {{{}: null}}` in the suite",
                             key));
  }
}

void Config::fail(const std::string& key, std::string_view problem) const {
  const Json value = values_.contains(key) ? values_[key] : Json();
  std::vector<std::string_view> unread;
  for (const auto& [other, ignored] : values_.items()) {
    if (value.is_null() && !read_.contains(other)) unread.emplace_back(other);
  }
  const auto slip = nearest(key, unread);
  throw InputError("{}: \"{}{}\" ({}) {}{}", place_, prefix_, key,
                   value.is_null() ? "missing" : dump_json(value).substr(0, 80), problem,
                   slip ? fmt::format("; is \"{}\" meant to be it?", *slip) : "");
}

}  // namespace torchgauge::models
