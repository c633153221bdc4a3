// The two sides of `ab`.

#include <algorithm>

#include "harness/suite/ranges.hpp"
#include "harness/suite/suite.hpp"

namespace torchgauge {

Settings read_side(std::string_view flag, const std::vector<std::string>& assignments) {
  std::vector<std::string_view> names(keys().size());
  std::ranges::transform(keys(), names.begin(), &Key::name);
  Settings settings;
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos)
      throw InputError("{}: \"{}\" is not KEY=VALUE, as in max_autotune=true", flag, assignment);
    within(flag, [&] {
      const Key& key = keys()[find_name("key", as_key(trim(assignment.substr(0, equals))), names)];
      for (const char* shared : {"baseline", "precision", "max_time", "min_launches",
                                 "max_disturbance", "steps", "explain"}) {
        if (key.name == shared) throw InputError("{} cannot differ between the sides", key.name);
      }
      const std::string text = assignment.substr(equals + 1);
      if (is_range(key, text)) {
        throw InputError("a side has one value of {}, not a range; {} takes one for both sides",
                         key.name, flag_of(key));
      }
      std::vector<Value> values = read_flag(key, text);
      if (values.size() > 1 || settings.contains(key.name))
        throw InputError("a side has one value of {}", key.name);
      values.front().place = flag;
      settings[key.name] = values;
    });
  }
  return settings;
}

std::vector<std::string> idle_keys(
    const Settings& own, const Settings& other,
    const std::function<std::vector<Case>(const Settings&)>& cases_with) {
  const auto effect_of = [&](const Settings& settings) {
    std::set<std::string> cases;
    for (const Case& spec : cases_with(settings)) cases.insert(flags_of(spec));
    return cases;
  };
  std::vector<std::string> idle;
  for (const auto& [key, values] : own) {
    Settings as_the_other = own;
    as_the_other.erase(key);
    if (other.contains(key)) as_the_other[key] = other.at(key);
    try {
      if (effect_of(as_the_other) == effect_of(own)) idle.emplace_back(key);
    } catch (const InputError&) {
      continue;  // The side cannot do without it.
    }
  }
  return idle;
}

void drop_equal_pairs(std::vector<AbPair>& pairs) {
  const auto are_equal = [](const AbPair& pair) { return flags_of(pair.a) == flags_of(pair.b); };
  if (!std::ranges::all_of(pairs, are_equal)) std::erase_if(pairs, are_equal);
}

}  // namespace torchgauge
