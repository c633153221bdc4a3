#include "harness/dropin/number_style.hpp"

#include <algorithm>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr char other_mark(char mark) { return mark == '.' ? ',' : '.'; }

/// With `mark` between the thousands, as in "-1,250,000" and not in "0,922" or "1,04".
bool is_grouped(std::string_view whole, char mark) {
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  const std::vector<std::string> groups = split(whole, mark);
  return !groups.front().empty() && groups.front().size() <= 3 && !whole.starts_with('0') &&
         whole.find_first_of("eE") == std::string_view::npos &&
         std::all_of(groups.begin() + 1, groups.end(),
                     [](const std::string& group) { return group.size() == 3; });
}

/// The cell in its plain form, if it is a number with this decimal mark.
std::optional<std::string> read_with(char decimal, std::string_view cell) {
  const char thousands = other_mark(decimal);
  const std::size_t end = std::min(cell.find(decimal), cell.size());
  std::string number(cell.substr(0, end));
  if (number.find(thousands) != std::string::npos && !is_grouped(number, thousands))
    return std::nullopt;
  std::erase(number, thousands);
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
