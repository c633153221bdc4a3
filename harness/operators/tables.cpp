#include "harness/operators/tables.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "harness/base/json.hpp"
#include "harness/stats/interval.hpp"

namespace torchgauge {

double total_ms(const OperatorTable& table) {
  double sum = 0;
  for (const OperatorTime& row : table) sum += row.ms;
  return sum;
}

OperatorTable median_table(std::span<const OperatorTable> tables) {
  std::map<OperatorKey, std::vector<const OperatorTime*>> alike;
  for (const OperatorTable& table : tables) {
    for (const OperatorTime& row : table) alike[key_of(row)].push_back(&row);
  }
  OperatorTable middle;
  for (const auto& [key, rows] : alike) {
    OperatorTime& row = middle.emplace_back(*rows.front());
    for (const auto field : {&OperatorTime::calls, &OperatorTime::ms, &OperatorTime::events}) {
      std::vector<double> values(std::max(tables.size(), rows.size()));
      std::ranges::transform(rows, values.begin(), field);
      row.*field = median(std::move(values));
    }
  }
  return middle;
}

double cost_per_event_ms(const OperatorTable& profiled, double measured_ms) {
  // Any more than this is the machine's drift between the samples and the profile.
  constexpr double kMostMs = 0.002;
  double events = 1;
  for (const OperatorTime& row : profiled) events += row.events;
  return std::clamp((total_ms(profiled) - measured_ms) / events, 0.0, kMostMs);
}

OperatorTable without_profiler_cost(OperatorTable profiled, double per_event_ms) {
  // The cost is an estimate, and a row that is nearly all cost must still show when it grows.
  constexpr double kLeastShare = 0.1;
  for (OperatorTime& row : profiled) {
    const double cost_ms = std::exchange(row.events, 0) * per_event_ms;
    row.ms = std::max({0.0, kLeastShare * row.ms, row.ms - cost_ms});
  }
  return profiled;
}

OperatorTable with_idle_time(OperatorTable kernels, double measured_ms) {
  const double idle_ms = std::max(0.0, measured_ms - total_ms(kernels));
  kernels.push_back(
      {.name = std::string(kOutsideKernels), .kind = OperatorKind::kHost, .ms = idle_ms});
  return kernels;
}

OperatorTable scaled_to(OperatorTable table, double latency_ms) {
  const double total = total_ms(table);
  for (OperatorTime& row : table) row.ms *= total > 0 ? latency_ms / total : 0;
  return table;
}

OperatorTable for_storing(OperatorTable table) {
  constexpr std::size_t kMostBytes = 16'000;
  const auto rounded = [](double value) { return std::round(value * 1e4) / 1e4; };
  std::ranges::stable_sort(table, std::greater(), &OperatorTime::ms);
  OperatorTable kept;
  OperatorTime rest{.name = "(smaller rows)", .kind = OperatorKind::kRest};
  std::size_t bytes = 0;
  for (OperatorTime& row : table) {
    row.ms = rounded(row.ms);
    row.calls = rounded(row.calls);
    bytes += dump_json(row).size() + 1;
    if (bytes <= kMostBytes) {
      kept.push_back(std::move(row));
    } else {
      rest.ms = rounded(rest.ms + row.ms);
      rest.calls = rounded(rest.calls + row.calls);
    }
  }
  if (kept.size() < table.size()) kept.push_back(rest);
  return kept;
}

}  // namespace torchgauge
