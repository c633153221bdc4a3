#pragma once

#include <random>
#include <string>
#include <vector>

#include "harness/base/json.hpp"

namespace torchgauge {

/// `text` with a few bytes changed, dropped or repeated.
inline std::string mutate(std::string text, std::mt19937& random) {
  constexpr std::string_view kBytes = "0123456789-,:;[]{}\"'\n\t &*#a\xFF";
  for (auto edits = 1 + (random() % 3); edits > 0 && !text.empty(); --edits) {
    const std::size_t at = random() % text.size();
    const auto kind = random() % 4;
    if (kind == 0) text.erase(at, 1);
    if (kind == 1) text.insert(at, text.substr(at, random() % 12));
    if (kind > 1) text[at] = kBytes[random() % kBytes.size()];
  }
  return text;
}

/// JSON with one value replaced by an odd one, or by another of its own. A change of bytes seldom
/// gets past the syntax. Other text is given to `mutate`.
inline std::string mutate_value(const std::string& text, std::mt19937& random) {
  static const Json odd = Json::parse(R"([null, true, 0, 1, -1, 0.5, 3, 67108864, 4294967296, 1e308,
      -1e308, 1e-320, 9223372036854775807, -9223372036854775808, 18446744073709551615, "", "x",
      "\u0000", "=1\u001b|<", [], [null], [[]], [1, 2], {}, {"value": 1}])");
  Json document;
  try {
    document = parse_json(text, "");
  } catch (const InputError&) {
    return mutate(text, random);
  }
  std::vector<Json*> values{&document};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (!values[i]->is_structured()) continue;
    for (Json& inner : *values[i]) values.push_back(&inner);
  }
  Json other = random() % 4 == 0 ? *values[random() % values.size()] : odd[random() % odd.size()];
  *values[random() % values.size()] = std::move(other);
  return dump_json(document);
}

}  // namespace torchgauge
