#include "harness/suite/ranges.hpp"

#include <re2/re2.h>

#include "harness/suite/suite.hpp"

namespace torchgauge {
namespace {

struct Range {
  std::int64_t first = 0;
  std::int64_t last = 0;
  std::int64_t step = 1;
  bool multiplies = false;
};

std::int64_t number_in(std::string_view range, const std::string& digits) {
  // A list reads "1,024-2048" as 1 and 024-2048.
  if (digits.size() > 1 && digits.starts_with('0')) {
    throw InputError(
        "\"{}\" has a number that starts with a zero; write numbers without separators, as in 1024",
        range);
  }
  const auto number = parse_integer(digits);
  if (!number) throw InputError("\"{}\" has a number that is too large; lower it", range);
  return *number;
}

Range parse_range(std::string_view text) {
  static const RE2 form(R"((\d+) *- *(\d+)(?: *([+*]) *(\d+))?)");
  std::string first;
  std::string last;
  std::string sign;
  std::string step;
  if (!RE2::FullMatch(std::string(text), form, &first, &last, &sign, &step)) {
    throw InputError("\"{}\" is not a range of whole numbers, such as 1-8, 64-512+64 or 128-8192*2",
                     text);
  }
  const Range range{.first = number_in(text, first),
                    .last = number_in(text, last),
                    .step = step.empty() ? 1 : number_in(text, step),
                    .multiplies = sign == "*"};
  if (range.first > range.last)
    throw InputError("\"{}\" runs backwards; write {}-{}{}{}", text, last, first, sign, step);
  if (range.first == 0) throw InputError("\"{}\" starts at 0; start it at 1 or more", text);
  if (range.multiplies && range.step < 2)
    throw InputError("\"{}\" has a factor of {}, and never ends; use 2 or more", text, step);
  if (range.step == 0)
    throw InputError("\"{}\" has a step of 0, and never ends; use 1 or more", text);
  return range;
}

}  // namespace

bool is_range(const Key& key, std::string_view text) {
  if (key.name != "batch_size" && key.name != "prompt_tokens" && key.name != "new_tokens")
    return false;
  // A negative number, and a list that lacks its brackets, have errors of their own.
  const std::size_t dash = trim(text).find('-');
  return dash != 0 && dash != std::string_view::npos && text.find(',') == std::string_view::npos;
}

std::vector<std::int64_t> numbers_in_range(std::string_view text) {
  const auto [first, last, step, multiplies] = parse_range(text);
  if (const std::int64_t count = ((last - first) / step) + 1;
      !multiplies && std::cmp_greater(count, kMaxCases)) {
    throw InputError(
        "\"{}\" has {} values, past the limit of {} cases; take a larger step, or a factor as in "
        "{}-{}*2",
        text, count, kMaxCases, first, last);
  }
  std::vector numbers{first};
  // The end is moved back by a step, since moving a value on might overflow.
  while (numbers.back() <= (multiplies ? last / step : last - step))
    numbers.push_back(multiplies ? numbers.back() * step : numbers.back() + step);
  return numbers;
}

}  // namespace torchgauge
