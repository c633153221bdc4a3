#pragma once

#include "harness/suite/keys.hpp"

// The keys that define names for other keys to use: `executables` and `variants`.

namespace torchgauge {

/// A key's value that is a mapping. `of` says what it holds, for the InputError if it is not.
Json mapping(const Value& value, std::string_view of);

void set_executables(Case& spec, const Value& value);
/// Those that the case uses, as JSON.
std::string get_executables(const Case& spec);

void set_variants(Case& spec, const Value& value);
void set_variant(Case& spec, const Value& value);

}  // namespace torchgauge
