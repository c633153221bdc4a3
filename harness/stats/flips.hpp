#pragma once

#include <span>

namespace torchgauge {

/// Whether a series goes back and forth between two levels, so that its being at the new one says
/// nothing yet: it has lately been there twice and come back, and has not stayed much longer since.
/// The step to it was `runs_since` ago.
bool flips_between(std::span<const double> logs, std::size_t runs_since, double old_level,
                   double new_level, double deviation);

}  // namespace torchgauge
