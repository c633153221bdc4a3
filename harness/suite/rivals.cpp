// The two sides of `ab`.

#include <algorithm>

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
      for (const char* shared : {"baseline", "precision", "max_time", "min_launches"}) {
        if (key.name == shared) throw InputError("{} cannot differ between the sides", key.name);
      }
      std::vector<Value> values = read_flag(key, assignment.substr(equals + 1));
      if (values.size() > 1 || settings.contains(key.name))
        throw InputError("a side has one value of {}", key.name);
      values.front().place = flag;
      settings[key.name] = values;
    });
  }
  return settings;
}

void drop_equal_rivals(std::vector<Rivals>& pairs) {
  const auto are_equal = [](const Rivals& pair) { return flags_of(pair.a) == flags_of(pair.b); };
  if (!std::ranges::all_of(pairs, are_equal)) std::erase_if(pairs, are_equal);
}

}  // namespace torchgauge
