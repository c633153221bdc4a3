#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "harness/base/fields.hpp"
#include "harness/base/json_library.hpp"
#include "harness/base/names.hpp"

namespace torchgauge {

inline constexpr int kMaxNesting = 32;

/// Parses JSON nested no deeper than kMaxNesting. `where` starts the message of an InputError.
Json parse_json(std::string_view text, std::string_view where);

/// Turns a fault in `read` into an InputError that starts with `place`.
void within(std::string_view place, const std::function<void()>& read);

inline constexpr std::size_t kMaxJsonFileBytes = std::size_t{32} << 20;

Json parse_json_object(std::string_view text, std::string_view where);
/// Reads a file that holds one JSON object.
Json read_json_object(const std::filesystem::path& path);

/// A value and its place, for a message, as in `"rope_scaling.factor" (4)`.
std::string describe_member(const Json::json_pointer& place, const Json& value);

/// Bytes that are not UTF-8, as a log may hold, become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

/// Hands the field to `read`, and names it in any fault. One that is not `needed` is passed over if
/// it is absent or null.
void read_field(const Json& object, std::string_view name, bool needed, void* member,
                void (*read)(const Json&, void*));

/// Adds a struct's fields to an object.
void write_fields(Json& out, const auto& record) {
  for_each_field(record, [&](std::string_view name, const auto& member) { out[name] = member; });
}

void read_fields(const Json& in, auto& record, bool all_needed = false) {
  for_each_field(record, [&]<typename Member>(std::string_view name, Member& member) {
    read_field(in, name, all_needed, &member,
               [](const Json& field, void* place) { field.get_to(*static_cast<Member*>(place)); });
  });
}

}  // namespace torchgauge

template <typename Record>
struct nlohmann::adl_serializer<Record, std::void_t<decltype(Record::kNeedsAllFields)>> {
  static void to_json(json& out, const Record& record) { torchgauge::write_fields(out, record); }
  static void from_json(const json& in, Record& record) {
    torchgauge::read_fields(in, record, Record::kNeedsAllFields);
  }
};

/// Named enums travel as their words.
template <torchgauge::Named Enum>
struct nlohmann::adl_serializer<Enum> {
  static void to_json(json& out, Enum value) { out = std::string(torchgauge::name_of(value)); }
  static void from_json(const json& in, Enum& value) {
    value = torchgauge::parse_name<Enum>("word", in.get<std::string>());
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
