#include "harness/base/names.hpp"

#include <algorithm>

namespace torchgauge {

std::size_t find_name(std::string_view what, std::string_view word,
                      const std::vector<std::string_view>& names) {
  const auto found = std::ranges::find(names, lower_case(word), lower_case);
  if (found == names.end())
    throw InputError("unknown {} \"{}\"; {}", what, word, suggest(word, names));
  return static_cast<std::size_t>(found - names.begin());
}

}  // namespace torchgauge
