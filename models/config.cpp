#include "models/config.hpp"

namespace torchgauge::models {
namespace {

/// Products of two sizes then fit in 64 bits with room to spare.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 26;

}  // namespace

Config::Config(Json values, std::string place)
    : values_(std::move(values)), place_(std::move(place)) {}

const Json& Config::raw(const std::string& key) {
  read_->try_emplace((path_ / key).to_string(), Read::kWhole);
  static const Json absent;
  return values_.contains(key) ? values_[key] : absent;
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

std::optional<std::int64_t> Config::count_or_none(const std::string& key,
                                                  std::optional<std::int64_t> fallback) {
  if (!raw(key).is_null()) return count(key);
  return values_.contains(key) ? std::nullopt : fallback;
}

std::optional<double> Config::positive_or_none(const std::string& key,
                                               std::optional<double> fallback) {
  if (!raw(key).is_null()) return positive(key);
  return values_.contains(key) ? std::nullopt : fallback;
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
  (*read_)[(path_ / key).to_string()] = Read::kKeyByKey;
  Config inner(value, place_);
  inner.path_ = path_ / key;
  inner.read_ = read_;
  return inner;
}

void Config::assume(const std::string& key, const Json& implemented) {
  if (values_.contains(key) && values_[key] == implemented) raw(key);
}

std::vector<std::string> Config::unread() const {
  std::vector<std::string> pointers;
  for (std::vector<Json::json_pointer> objects(1); !objects.empty();) {
    const Json::json_pointer object = std::move(objects.back());
    objects.pop_back();
    for (const auto& [key, value] : values_[object].items()) {
      const auto read = read_->find((path_ / object / key).to_string());
      if (read == read_->end()) {
        pointers.push_back((path_ / object / key).to_string());
      } else if (read->second == Read::kKeyByKey && value.is_object()) {
        objects.push_back(object / key);
      }
    }
  }
  return pointers;
}

void Config::fail(const std::string& key, std::string_view problem) const {
  const Json value = values_.contains(key) ? values_[key] : Json();
  std::vector<std::string_view> unread;
  for (const auto& [other, ignored] : values_.items()) {
    if (value.is_null() && !read_->contains((path_ / other).to_string()))
      unread.emplace_back(other);
  }
  const auto slip = nearest(key, unread);
  throw InputError("{}: {} {}{}", place_, describe_member(path_ / key, value), problem,
                   slip ? fmt::format("; is \"{}\" meant to be it?", *slip) : "");
}

}  // namespace torchgauge::models
