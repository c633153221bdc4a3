#include "harness/report/cells.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/base/text.hpp"

namespace torchgauge {

std::string format_value(const Metric& metric, double value) {
  if (metric.unit == "bytes") return format_bytes(value);
  if (metric.unit == "RMSE") return fmt::format("{:.3g}", value);
  const bool is_whole = metric.unit == "count" || value <= 0;
  const int decimals =
      is_whole ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(value))), 0, 4);
  return fmt::format("{:.{}f}", value, decimals);
}

std::string format_quantity(const Metric& metric, double value) {
  if (metric.unit == "bytes" || metric.unit == "count") return format_value(metric, value);
  return fmt::format("{}{}{}", format_value(metric, value), metric.unit == "x" ? "" : " ",
                     metric.unit);
}

std::string format_caveats(const std::vector<std::string>& caveats) {
  return caveats.empty() ? "" : fmt::format(" [{}]", fmt::join(caveats, ", "));
}

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

}  // namespace torchgauge
