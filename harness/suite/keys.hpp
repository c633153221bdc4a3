#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "harness/suite/case.hpp"

namespace torchgauge {

/// A setting as the user wrote it.
struct Value {
  std::string text;
  std::string place;             ///< "suite.yaml:12" or "--new-tokens".
  std::filesystem::path folder;  ///< Where a relative path starts.
};

/// A suite key, which is also a flag of `run`.
struct Key {
  std::string_view name;
  bool multiplies;            ///< Takes a list, and makes a case for each value.
  std::string_view fallback;  ///< The default, as a comma list.
  std::string_view help;
  void (*set)(Case&, const Value&);
  std::string (*get)(const Case&);  ///< Empty when the key does not apply to the case.
};

/// The word that leaves `device` or `threads` to the machine.
inline constexpr std::string_view kAuto = "auto";

/// Every key. Of the keys that multiply, the last varies fastest.
std::span<const Key> keys();

const Key& key_named(std::string_view name);

/// "--new-tokens" for `new_tokens`.
std::string flag_of(const Key& key);

/// Sets the key, or throws an InputError that starts with the value's place.
void apply(const Key& key, const Value& value, Case& spec);

/// The flags that select this case alone with no suite file, each after a space and quoted for a
/// shell.
std::string flags_of(const Case& spec);

}  // namespace torchgauge
