#include "harness/pytorch_compat/number_style.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// The digits of a whole number, if `mark` stands only between its thousands: as in "-1,250,000",
/// and not in "0,922" or "1,04".
std::optional<std::string> ungrouped(std::string whole, std::string_view mark) {
  constexpr std::size_t kGroup = 3;
  for (std::size_t end = whole.size(), at = 0; (at = whole.rfind(mark)) != std::string::npos;
       end = at) {
    if (at + mark.size() + kGroup != end) return std::nullopt;
    whole.erase(at, mark.size());
    if (whole.find(mark) != std::string::npos) continue;
    const std::size_t first = whole.find_first_not_of("+-");
    if (first >= at || at - first > kGroup || whole[first] == '0' ||
        whole.find_first_of("eE") != std::string::npos)
      return std::nullopt;
  }
  return whole;
}

/// The cell in its plain form, if it is a number with this decimal mark.
std::optional<std::string> read_with(char decimal, std::string_view cell) {
  const std::size_t end = std::min(cell.find(decimal), cell.size());
  const std::string whole(cell.substr(0, end));
  std::string thousands(1, other_mark(decimal));
  // Some locales have a space, which may be a no-break or a narrow one, or an apostrophe.
  for (const char* mark : {" ", "\u00a0", "\u202f", "'", "\u2019"}) {
    if (whole.find(mark) != std::string::npos) thousands = mark;
  }
  std::string number = ungrouped(whole, thousands).value_or(whole);
  if (end < cell.size()) number.append(".").append(cell.substr(end + 1));
  return parse_number(number) ? std::optional(number) : std::nullopt;
}

}  // namespace

void NumberStyle::learn(std::string_view cell) {
  const bool with_point = read_with('.', cell).has_value();
  const bool with_comma = read_with(',', cell).has_value();
  if ((with_point || with_comma) && cell.find('.') != std::string_view::npos) has_points_ = true;
  if (with_point == with_comma) return;
  const char decimal = with_point ? '.' : ',';
  decimal_marks_.insert(decimal);
  if (cell.find(other_mark(decimal)) != std::string_view::npos)
    thousands_marks_.insert(other_mark(decimal));
}

std::optional<std::string> NumberStyle::plain(std::string_view cell) const {
  const std::optional<std::string> with_point = read_with('.', cell);
  const std::optional<std::string> with_comma = read_with(',', cell);
  if (!with_point || !with_comma || with_point == with_comma)
    return with_point.value_or(with_comma.value_or(std::string(cell)));

  // What is left has one mark, before three digits.
  const char mark = cell.find(',') == std::string_view::npos ? '.' : ',';
  const auto& as_decimals = mark == '.' ? with_point : with_comma;
  const auto& as_thousands = mark == '.' ? with_comma : with_point;
  if (thousands_marks_.contains(mark))
    return decimal_marks_.contains(mark) ? std::nullopt : as_thousands;
  if (decimal_marks_.contains(other_mark(mark))) return std::nullopt;
  const bool is_usual = mark == '.' || (separator_ == ';' && !has_points_);
  return is_usual || decimal_marks_.contains(mark) ? as_decimals : std::nullopt;
}

}  // namespace torchgauge
