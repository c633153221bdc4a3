#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

namespace torchgauge {

/// How one file writes numbers: which of the point and the comma marks decimals, and which
/// thousands.
class NumberStyle {
 public:
  /// `separator` is the one between the file's cells.
  explicit NumberStyle(char separator) : separator_(separator) {}

  /// Takes note of what a cell proves, as "0,92" and "1,250.25" do and "1,250" does not.
  void learn(std::string_view cell);

  /// A number with a decimal point and no thousands separator, or other text as it is. Absent if
  /// the cells so far leave a doubt about it.
  [[nodiscard]] std::optional<std::string> plain(std::string_view cell) const;

 private:
  char separator_;
  bool has_points_ = false;
  std::set<char> decimal_marks_;
  std::set<char> thousands_marks_;
};

}  // namespace torchgauge
