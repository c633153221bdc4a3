#pragma once

#include <optional>
#include <span>
#include <string>

#include "harness/results/series.hpp"

namespace torchgauge {

struct PlannedCase {
  Series series;
  std::optional<std::string> skip_reason;
  std::optional<std::string> eager_declines;  ///< The reason, where the config was at hand.
  std::optional<bool> has_expectation;        ///< Absent with no --expected.
};

struct RunEstimate {
  double hours = 0;
  double compile_hours = 0;  ///< A part of the hours.
  double disk_bytes = 0;
  std::int64_t cases = 0;
  std::int64_t timed_cases = 0;  ///< Whose time comes from the store.
  JSON_FIELDS(hours, compile_hours, disk_bytes, cases, timed_cases)

  /// As a line for a person.
  [[nodiscard]] std::string describe() const;
};

/// What --dry-run prints: a label to a line with its remarks, or for "json" a document with
/// `cases` and the `estimate`.
std::string format_plan(std::span<const PlannedCase> cases, const RunEstimate& estimate,
                        std::string_view format);

}  // namespace torchgauge
