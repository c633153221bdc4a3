#pragma once

#include "harness/bisect/search.hpp"
#include "harness/tasks/tasks.hpp"

// How far a revision is from its base, by the figure that is searched for.

namespace torchgauge {

/// The phase whose samples are paired for a time or a rate. For the latency it spans the whole run.
std::optional<Phase> paired_phase(const Metric& metric, const Series& series);

Level level_of_speedup(const Estimate& speedup, int launches);

/// From comparisons that passed: the one of a paired phase, or repeats with a value for each side.
/// Throws an InputError if they lack the metric.
Level level_of(const Metric& metric, std::span<const Result> comparisons);

}  // namespace torchgauge
