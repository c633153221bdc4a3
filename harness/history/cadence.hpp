#pragma once

#include <span>

#include "harness/store/track.hpp"

namespace torchgauge {

/// In seconds since 1970, or 0 if it is not known.
double time_of(const RunSummary* run);

/// When something comes: a machine's runs, or a series' results.
class Cadence {
 public:
  /// Both are oldest first, and not empty.
  explicit Cadence(std::span<const RunSummary* const> runs);
  static Cadence of(std::span<const Outcome> outcomes);

  /// The usual one between runs, in seconds. It takes three runs to know.
  [[nodiscard]] std::optional<double> gap() const { return gap_; }
  /// Whether the next should have come by now. False where that is not known.
  [[nodiscard]] bool is_overdue(double now) const;
  /// Whether it is known that the next is not late yet.
  [[nodiscard]] bool is_awaited(double now) const { return gap_ && now - last_ < 1.5 * *gap_; }

 private:
  double last_;
  std::optional<double> gap_;
};

}  // namespace torchgauge
