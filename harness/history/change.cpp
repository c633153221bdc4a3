#include "harness/history/change.hpp"

#include <cmath>

namespace torchgauge {

double Shift::size() const { return std::abs(std::log(ratio())); }

Standing standing_of(const Shift& shift) {
  if (shift.is_unsettled()) return shift.confirmed ? Standing::kOpen : Standing::kSuspected;
  if (shift.direction != Direction::kImprovement || shift.acceptance || shift.flips)
    return Standing::kSettled;
  return shift.confirmed ? Standing::kImproved : Standing::kSuspected;
}

}  // namespace torchgauge
