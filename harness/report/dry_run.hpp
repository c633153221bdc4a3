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

/// What --dry-run prints: a label to a line with its remarks, or for "json" a document with
/// `cases`.
std::string format_plan(std::span<const PlannedCase> cases, std::string_view format);

}  // namespace torchgauge
