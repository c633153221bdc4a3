#include "harness/report/cells.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr const char* kTooNoisy = "too noisy to tell";

bool is_too_noisy(const Estimate& estimate) {
  constexpr double kWidestRatio = 4;
  return estimate.interval && estimate.interval->high > kWidestRatio * estimate.interval->low;
}

}  // namespace

std::string format_value(const Metric& metric, double value) {
  if (metric.unit == "bytes") return format_bytes(value);
  if (metric.unit == "RMSE" || metric.unit == "nats") return fmt::format("{:.3g}", value);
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

std::string format_speedup(const Estimate& speedup, int decimals) {
  if (is_too_noisy(speedup)) return kTooNoisy;
  const auto& interval = speedup.interval;
  return fmt::format("{:.{}f}x", speedup.value, decimals) +
         (interval ? fmt::format(" [{0:.{2}f}, {1:.{2}f}]", interval->low, interval->high, decimals)
                   : "");
}

std::string format_estimate(const Metric& metric, const Estimate& estimate) {
  if (metric.is_speedup()) return format_speedup(estimate);
  std::string value = format_value(metric, estimate.value);
  if (!metric.is_a_time() || !estimate.interval || estimate.value <= 0) return value;
  if (is_too_noisy(estimate)) return kTooNoisy;
  const double percent =
      100 *
      std::max(estimate.interval->high - estimate.value, estimate.value - estimate.interval->low) /
      estimate.value;
  return fmt::format("{} ±{:.{}f}%", value, percent, percent < 1 ? 1 : 0);
}

std::string format_caveats(const std::vector<std::string>& caveats) {
  return caveats.empty() ? "" : fmt::format(" [{}]", fmt::join(caveats, ", "));
}

std::size_t display_width(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::count_if(text, [](unsigned char c) { return (c & 0xC0U) != 0x80U; }));
}

}  // namespace torchgauge
