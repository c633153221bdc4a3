#pragma once

#include <span>
#include <tuple>

#include "harness/results/explanation.hpp"

// Sums and corrections over tables of operators.

namespace torchgauge {

inline constexpr std::string_view kOutsideKernels = "(outside kernels)";

/// What a row is known by. A kernel's name is made of its source operators.
using OperatorKey = std::tuple<OperatorKind, std::string, std::string>;
inline OperatorKey key_of(const OperatorTime& row) { return {row.kind, row.name, row.module}; }

double total_ms(const OperatorTable& table);

/// Each row's median, where a table that lacks the row counts as 0.
OperatorTable median_table(std::span<const OperatorTable> tables);

/// What the profiler added to a run for each of its events, as far as `measured_ms` shows.
double cost_per_event_ms(const OperatorTable& profiled, double measured_ms);
OperatorTable without_profiler_cost(OperatorTable profiled, double per_event_ms);

/// Adds the time in which a GPU ran no kernel.
OperatorTable with_idle_time(OperatorTable kernels, double measured_ms);

/// With the same shares of `latency_ms`.
OperatorTable scaled_to(OperatorTable table, double latency_ms);

/// The largest first, rounded, and with the smallest rows in one if the JSON would pass 16 KB.
OperatorTable for_storing(OperatorTable table);

}  // namespace torchgauge
