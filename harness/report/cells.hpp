#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "harness/results/result.hpp"

namespace torchgauge {

/// Three significant digits or more, and never an exponent. Only bytes come with their unit.
std::string format_value(const Metric& metric, double value);

/// The same, always with its unit.
std::string format_quantity(const Metric& metric, double value);

/// A ratio with its interval, such as "1.23x [1.20, 1.27]".
std::string format_speedup(const Estimate& speedup, int decimals = 2);
/// A time with the reach of its interval, such as "306 ±2%". Other metrics are plain values.
std::string format_estimate(const Metric& metric, const Estimate& estimate);

/// How many terminal cells UTF-8 text takes, at one for each code point.
std::size_t display_width(std::string_view text);

/// Such as " [disturbed, self-check]", or nothing.
std::string format_caveats(const std::vector<std::string>& caveats);

}  // namespace torchgauge
