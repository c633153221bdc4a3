#pragma once

// The one way to include nlohmann/json. Its header already converts integers, so ours must be
// declared before it: a later specialisation is an error to one compiler, and ignored by another.

#include <concepts>
#include <cstdint>
#include <limits>
#include <nlohmann/json_fwd.hpp>
#include <type_traits>

namespace torchgauge {

using Json = nlohmann::json;

/// Throws an InputError unless it is a whole number no further from 0 than `most`.
std::int64_t json_integer(const Json& value, std::int64_t most);

void set_json_integer(Json& out, std::int64_t value);

}  // namespace torchgauge

/// The library would cast any number, which cuts a fraction off and is undefined past the range.
/// It is not a constrained template, which GCC 12 would confuse with the one for enums.
template <typename Integer>
struct nlohmann::adl_serializer<Integer, std::enable_if_t<std::signed_integral<Integer>>> {
  static void to_json(json& out, Integer value) { torchgauge::set_json_integer(out, value); }
  static void from_json(const json& in, Integer& value) {
    value = static_cast<Integer>(torchgauge::json_integer(in, std::numeric_limits<Integer>::max()));
  }
};

#include <nlohmann/json.hpp>

/// Compiled once, in json.cpp.
extern template class nlohmann::basic_json<>;
