#pragma once

#include <string_view>
#include <type_traits>

/// Lists a struct's members, once for both reading and writing. It expands to templates, so a file
/// is slow to compile only for the structs that it converts.
#define TORCHGAUGE_FIELDS(...)                                  \
  static constexpr std::string_view kFieldNames = #__VA_ARGS__; \
  void with_fields(auto use) { use(__VA_ARGS__); }              \
  void with_fields(auto use) const { use(__VA_ARGS__); }

/// The struct is a JSON object that must have all of these fields.
#define JSON_FIELDS(...)                        \
  static constexpr bool kNeedsAllFields = true; \
  TORCHGAUGE_FIELDS(__VA_ARGS__)

/// A field that is absent or null keeps its default, which lets messages and documents gain fields.
#define JSON_OPTIONAL_FIELDS(...)                \
  static constexpr bool kNeedsAllFields = false; \
  TORCHGAUGE_FIELDS(__VA_ARGS__)

namespace torchgauge {

/// Removes the first name from a list such as "a, b".
std::string_view take_field_name(std::string_view& names);

/// Calls `visit(name, member)` for each. A member with a `spread` stands for several fields.
template <typename Record>
void for_each_field(Record& record, const auto& visit) {
  std::string_view names = std::remove_const_t<Record>::kFieldNames;
  const auto visit_next = [&](auto& member) {
    const std::string_view name = take_field_name(names);
    if constexpr (requires { member.spread(visit); }) {
      member.spread(visit);
    } else {
      visit(name, member);
    }
  };
  record.with_fields([&](auto&... members) { (visit_next(members), ...); });
}

}  // namespace torchgauge
