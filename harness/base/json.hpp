#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "harness/base/names.hpp"

namespace torchgauge {

using Json = nlohmann::json;

inline constexpr int kMaxNesting = 32;

/// Parses JSON nested no deeper than kMaxNesting. `where` starts the message of an InputError.
Json parse_json(std::string_view text, std::string_view where);

/// Turns a fault in `read` into an InputError that starts with `place`.
void within(std::string_view place, const std::function<void()>& read);

/// Reads a file that holds one JSON object.
Json read_json_object(const std::filesystem::path& path);

/// Throws an InputError unless it is a whole number no further from 0 than `most`.
std::int64_t json_integer(const Json& value, std::int64_t most);

/// Bytes that are not UTF-8, as a log may hold, become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

}  // namespace torchgauge

/// Named enums travel as their words.
template <torchgauge::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = std::string(torchgauge::name_of(value)); }
  static void from_json(const json& in, Enum& value) {
    value = torchgauge::parse_name<Enum>("word", in.get<std::string>());
  }
};

/// The library would cast any number, which cuts a fraction off and is undefined past the range.
template <std::signed_integral Integer>
struct nlohmann::adl_serializer<Integer> {
  static void to_json(torchgauge::Json& out, Integer value) { nlohmann::to_json(out, value); }
  static void from_json(const torchgauge::Json& in, Integer& value) {
    value = static_cast<Integer>(torchgauge::json_integer(in, std::numeric_limits<Integer>::max()));
  }
};

/// An absent value travels as null.
template <typename T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};
