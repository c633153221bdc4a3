#pragma once

#include <optional>
#include <string>
#include <string_view>

// Times are text in UTC, such as "2026-12-25T02:00:00Z", which sorts as they do.
namespace torchgauge {

inline constexpr double kSecondsInDay = 86'400;

/// From seconds since 1970. Absent outside the years 1970 to 9999.
std::optional<std::string> utc_time(double seconds);

/// Reads a date with the year first, and any time and offset after it. With none it is in UTC.
std::optional<std::string> parse_time(std::string_view text);

/// The same, as seconds since 1970.
std::optional<double> seconds_at(std::string_view text);

/// As `parse_time`, but a day that has no time stays a day, such as "2026-12-25".
std::optional<std::string> parse_time_or_day(std::string_view text);

/// The last date in a path, written as 2026-12-25, 2026_12_25 or 20261225.
std::optional<std::string> date_in(const std::string& path);

}  // namespace torchgauge
