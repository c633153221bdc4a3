#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/suite/keys.hpp"

namespace torchgauge {

inline constexpr std::size_t kMaxCases = 10'000;

/// Values by key name. Each value has been checked.
using Settings = std::map<std::string_view, std::vector<Value>>;

/// A skip or a tolerance, for a case that has one of the listed values for every listed key.
struct Conditional {
  Settings conditions;
  Value value;  ///< The skip's reason, or the tolerance.
};

/// `defaults`, or one item of `models`.
struct SuiteEntry {
  std::string place;
  Settings settings;
  std::vector<Conditional> skips;
  std::vector<Conditional> tolerances;
  std::vector<SuiteEntry> for_accuracy;  ///< At most one, which applies over it under `--accuracy`.
};

struct Suite {
  SuiteEntry defaults;
  std::vector<SuiteEntry> models;
  bool ignores_skips = false;
  bool is_for_accuracy = false;
};

/// Reads and checks a YAML suite. Any fault is an InputError with file, line and a suggestion.
Suite read_suite(const std::filesystem::path& path);

/// The values of a flag: a comma list where the key multiplies, with its ranges spelt out.
std::vector<Value> read_flag(const Key& key, const std::string& text);

/// The cases, with those of one workload next to each other. Flags override the model's keys, which
/// override the defaults. `best_device` is called only to resolve `device: auto`.
std::vector<Case> expand(const Suite& suite, const Settings& flags,
                         const std::function<Device()>& best_device);

struct AbPair {
  Case a;
  Case b;
};

/// Reads the `KEY=VALUE`s of one side of `ab`.
Settings read_side(std::string_view flag, const std::vector<std::string>& assignments);

/// Each case of the suite twice, with either side's settings over all others.
std::vector<AbPair> expand_ab_pairs(const Suite& suite, const Settings& flags, const Settings& a,
                                    const Settings& b, const std::function<Device()>& best_device);

/// Drops the pairs that the sides' settings do not touch, unless they touch none.
void drop_equal_pairs(std::vector<AbPair>& pairs);

/// The keys of one side's settings that make no difference: with the other side's value in place of
/// its own, the side has the same cases.
std::vector<std::string> idle_keys(
    const Settings& own, const Settings& other,
    const std::function<std::vector<Case>(const Settings&)>& cases_with);

}  // namespace torchgauge
