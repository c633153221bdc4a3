#include "harness/operators/ranking.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "harness/operators/matched_rows.hpp"
#include "harness/stats/student.hpp"

namespace torchgauge {
namespace {

constexpr std::size_t kMostExplainedRows = 25;
/// Of the latency. A smaller difference is no cause, however sure.
constexpr double kLeastCauseShare = 0.005;
constexpr double kLeastFreedomOfRuns = 3;

/// Pools the spread within groups of values.
struct Spread {
  double squares = 0;
  double freedom = 0;

  /// Returns the group's mean.
  double add(const std::vector<double>& values) {
    if (values.empty()) return 0;
    const auto count = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
    for (const double value : values) squares += (value - mean) * (value - mean);
    freedom += count - 1;
    return mean;
  }
  [[nodiscard]] double deviation() const { return freedom > 0 ? std::sqrt(squares / freedom) : 0; }
};

struct EstimatedRow {
  ExplainedOperator shown;
  double standard_error = 0;
};

std::vector<double> times_of(const MatchedRows& match, std::span<const OperatorTable> tables) {
  std::vector<double> times(tables.size());
  std::ranges::transform(tables, times.begin(),
                         [&](const OperatorTable& table) { return match.time_in(table); });
  return times;
}

OperatorTable typical_table(std::span<const LaunchTables> launches) {
  std::vector<OperatorTable> each(launches.size());
  std::ranges::transform(launches, each.begin(), median_table);
  return median_table(each);
}

void set_interval(EstimatedRow& row, double confidence, double freedom) {
  const double reach = t_reach(confidence, freedom) * row.standard_error;
  row.shown.low_ms = row.shown.difference_ms() - reach;
  row.shown.high_ms = row.shown.difference_ms() + reach;
}

std::vector<ExplainedOperator> largest_first(std::vector<EstimatedRow> rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const EstimatedRow& row) {
    return std::abs(row.shown.difference_ms());
  });
  std::vector<ExplainedOperator> shown(std::min(rows.size(), kMostExplainedRows));
  for (std::size_t i = 0; i < shown.size(); ++i) shown[i] = std::move(rows[i].shown);
  return shown;
}

Explanation ranked(std::vector<EstimatedRow> rows, double freedom, const MeasuredChange& change) {
  const auto size_of = [](const EstimatedRow& row) {
    return row.shown.base_ms.value_or(0) + row.shown.head_ms;
  };
  double total = 0;
  for (const EstimatedRow& row : rows) total += size_of(row);
  std::optional<double> explained_ms;
  for (EstimatedRow& row : rows) {
    if (freedom < 1 || total <= 0) break;
    // Bonferroni's rule, with half of the risk shared out by time, since large rows matter most.
    const double share = ((size_of(row) / total) + (1 / static_cast<double>(rows.size()))) / 2;
    set_interval(row, 1 - ((1 - change.confidence) * share), freedom);
    ExplainedOperator& shown = row.shown;
    shown.is_cause = change.is_real && (shown.low_ms > 0 || shown.high_ms < 0) &&
                     std::abs(shown.difference_ms()) >= kLeastCauseShare * change.base_ms;
    if (shown.is_cause) explained_ms = explained_ms.value_or(0) + shown.difference_ms();
  }
  Explanation explanation{.operators = largest_first(std::move(rows)),
                          .base_ms = change.base_ms,
                          .head_ms = change.head_ms};
  if (explained_ms && change.head_ms != change.base_ms)
    explanation.explained_percent = 100 * *explained_ms / (change.head_ms - change.base_ms);
  return explanation;
}

}  // namespace

Explanation explain_time(std::span<const LaunchTables> launches, double latency_ms) {
  std::vector<OperatorTable> tables;
  for (const LaunchTables& rounds : launches) tables.push_back(median_table(rounds));
  double mean_total_ms = 0;
  for (const OperatorTable& table : tables)
    mean_total_ms += total_ms(table) / static_cast<double>(tables.size());
  for (OperatorTable& table : tables)
    table = scaled_to(table, total_ms(table) * latency_ms / mean_total_ms);

  std::vector<EstimatedRow> rows;
  for (const MatchedRows& match : match_rows({}, median_table(tables))) {
    const ExplainedOperator& own = match.shown;
    Spread spread;
    EstimatedRow& row =
        rows.emplace_back(EstimatedRow{.shown = {.name = own.name,
                                                 .module = own.module,
                                                 .kind = own.kind,
                                                 .head_ms = spread.add(times_of(match, tables)),
                                                 .head_calls = own.head_calls}});
    row.standard_error = spread.deviation() / std::sqrt(static_cast<double>(tables.size()));
    if (spread.freedom > 0) set_interval(row, kConfidence, spread.freedom);
  }
  return {.operators = largest_first(std::move(rows)), .head_ms = latency_ms};
}

Explanation explain_paired(std::span<const LaunchTables> base, std::span<const LaunchTables> head,
                           const MeasuredChange& change) {
  const std::size_t launches = std::min(base.size(), head.size());
  std::vector<EstimatedRow> rows;
  for (const MatchedRows& match : match_rows(typical_table(base), typical_table(head))) {
    std::vector<double> base_ms;
    std::vector<double> differences_ms;
    for (std::size_t launch = 0; launch < launches; ++launch) {
      const std::vector<double> before = times_of(match, base[launch]);
      std::vector<double> after = times_of(match, head[launch]);
      after.resize(std::min(before.size(), after.size()));
      std::ranges::transform(after, before, after.begin(), std::minus());
      base_ms.push_back(median(before));
      differences_ms.push_back(median(after));
    }
    EstimatedRow& row = rows.emplace_back(EstimatedRow{.shown = match.shown});
    Spread spread;
    const double before_ms = Spread().add(base_ms);
    row.shown.base_ms = before_ms;
    row.shown.head_ms = std::max(0.0, before_ms + spread.add(differences_ms));
    row.standard_error = spread.deviation() / std::sqrt(static_cast<double>(launches));
  }
  return ranked(std::move(rows), static_cast<double>(launches) - 1, change);
}

Explanation explain_runs(std::span<const OperatorTable> base, std::span<const OperatorTable> head,
                         std::span<const OperatorTable> others) {
  const auto totals_of = [](std::span<const OperatorTable> tables) {
    std::vector<double> totals(tables.size());
    std::ranges::transform(tables, totals.begin(), total_ms);
    return totals;
  };
  Spread whole;
  const MeasuredChange change{.base_ms = whole.add(totals_of(base)),
                              .head_ms = whole.add(totals_of(head))};
  whole.add(totals_of(others));
  const double of_the_means =
      std::sqrt((1 / static_cast<double>(base.size())) + (1 / static_cast<double>(head.size())));

  std::vector<EstimatedRow> rows;
  for (const MatchedRows& match : match_rows(median_table(base), median_table(head))) {
    EstimatedRow& row = rows.emplace_back(EstimatedRow{.shown = match.shown});
    Spread spread;
    row.shown.base_ms = spread.add(times_of(match, base));
    row.shown.head_ms = spread.add(times_of(match, head));
    spread.add(times_of(match, others));
    // A row that is new has no history, and varies at least as the whole does.
    const double least =
        change.base_ms > 0 ? row.shown.head_ms * whole.deviation() / change.base_ms : 0;
    row.standard_error = std::max(spread.deviation(), least) * of_the_means;
  }
  return ranked(std::move(rows), whole.freedom < kLeastFreedomOfRuns ? 0 : whole.freedom, change);
}

void add_compiler_changes(const Result& base, const Result& head, Explanation& explanation) {
  // Environments differ in their folders, and commits in their lines.
  const auto gist = [](const GraphBreak& one) {
    const std::string file = one.file.value_or("");
    return std::pair(one.reason.substr(0, one.reason.find('\n')), file.substr(file.rfind('/') + 1));
  };
  for (const GraphBreak& one : head.break_reasons) {
    if (std::ranges::count(base.break_reasons, gist(one), gist) == 0)
      explanation.new_graph_breaks.push_back(one);
  }
  for (const OperatorTime& row : head.operators) {
    if (row.kind == OperatorKind::kFallback &&
        std::ranges::count(base.operators, key_of(row),
                           [](const OperatorTime& old) { return key_of(old); }) == 0)
      explanation.new_fallbacks.push_back(fmt::format("{} in {}", row.name, row.module));
  }
  const auto before = base.metrics.get(kFallbacks);
  const auto after = head.metrics.get(kFallbacks);
  if (before && after && after->value > before->value)
    explanation.new_fallbacks.push_back(
        fmt::format("frames that Dynamo leaves to eager: {}, where there were {}", after->value,
                    before->value));
}

}  // namespace torchgauge
