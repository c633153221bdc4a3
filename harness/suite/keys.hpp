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

enum class Takes : std::uint8_t {
  kOne,
  kList,     ///< And makes a case for each value.
  kSet,      ///< A list that is one value, with commas between its words.
  kSwitch,   ///< True or false, and as a flag no value.
  kMapping,  ///< As a flag, JSON.
  kText,     ///< Kept with its spaces.
};

/// A suite key, which is also a flag of each command that takes cases.
struct Key {
  std::string_view name;
  Takes takes;
  std::string_view fallback;  ///< The default, as a comma list.
  std::string_view help;
  void (*set)(Case&, const Value&);
  std::string (*get)(const Case&);  ///< Empty when the key does not apply to the case.
};

/// The word that leaves a key to the machine or the model.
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
