#include "harness/operators/matched_rows.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace torchgauge {
namespace {

/// One row on both sides, where a side that lacks it has no calls and no time.
struct RowPair {
  OperatorTime base;
  OperatorTime head;

  [[nodiscard]] double difference_ms() const { return head.ms - base.ms; }
  [[nodiscard]] bool is_regrouped() const { return std::abs(head.calls - base.calls) > 0.01; }
};

struct RowGroup {
  std::vector<RowPair> pairs;
  std::set<std::string> ties;  ///< Groups that share one are joined.
};

std::vector<RowPair> paired_rows(const OperatorTable& base, const OperatorTable& head) {
  std::map<OperatorKey, RowPair> by_key;
  for (const auto& [table, side] :
       {std::pair(&base, &RowPair::base), std::pair(&head, &RowPair::head)}) {
    for (const OperatorTime& row : *table) {
      const OperatorTime blank{.name = row.name, .module = row.module, .kind = row.kind};
      by_key.try_emplace(key_of(row), RowPair{.base = blank, .head = blank}).first->second.*side =
          row;
    }
  }
  const auto pairs = by_key | std::views::values;
  return {pairs.begin(), pairs.end()};
}

std::set<std::string> ties_of(const RowPair& pair) {
  if (pair.head.kind == OperatorKind::kHost) return {std::string(kOutsideKernels)};
  if (!pair.is_regrouped() || pair.head.kind == OperatorKind::kRest) return {};
  std::set<std::string> modules = pair.head.fused;
  modules.insert(pair.base.fused.begin(), pair.base.fused.end());
  modules.insert(pair.head.module);
  return modules;
}

std::string described(const OperatorTime& row) {
  return row.module.empty() ? row.name : row.name + " in " + row.module;
}

MatchedRows summed(std::vector<RowPair> pairs) {
  double difference_ms = 0;
  for (const RowPair& pair : pairs) difference_ms += pair.difference_ms();
  std::ranges::stable_sort(pairs, std::greater(), [&](const RowPair& pair) {
    return difference_ms < 0 ? -pair.difference_ms() : pair.difference_ms();
  });
  const OperatorTime& lead = pairs.front().head;
  MatchedRows match{.shown = {.name = lead.name, .module = lead.module, .kind = lead.kind}};
  ExplainedOperator& shown = match.shown;
  // The host's time is given a module only if most of it is in one.
  if (lead.kind == OperatorKind::kHost &&
      2 * std::abs(pairs.front().difference_ms()) < std::abs(difference_ms))
    shown.module.clear();
  for (const auto& [base, head] : pairs) {
    match.keys.insert(key_of(head));
    shown.base_ms = shown.base_ms.value_or(0) + base.ms;
    shown.head_ms += head.ms;
    shown.base_calls = shown.base_calls.value_or(0) + base.calls;
    shown.head_calls += head.calls;
    if (!base.code_id.empty()) shown.base_code_ids.push_back(base.code_id);
    if (!head.code_id.empty()) shown.head_code_ids.push_back(head.code_id);
    if (head.kind == OperatorKind::kRest) continue;
    if (base.calls == 0 && head.calls > 0) shown.appeared.push_back(described(head));
    if (base.calls > 0 && head.calls == 0) shown.went.push_back(described(base));
  }
  return match;
}

}  // namespace

double MatchedRows::time_in(const OperatorTable& table) const {
  double sum = 0;
  for (const OperatorTime& row : table) sum += keys.contains(key_of(row)) ? row.ms : 0;
  return sum;
}

std::vector<MatchedRows> match_rows(const OperatorTable& base, const OperatorTable& head) {
  std::vector<RowGroup> groups;
  for (const RowPair& pair : paired_rows(base, head)) {
    // With nothing to compare with, no row was regrouped.
    const bool stands_alone = base.empty() && pair.head.kind != OperatorKind::kHost;
    RowGroup joined{.pairs = {pair}};
    if (!stands_alone) joined.ties = ties_of(pair);
    const auto tied = std::ranges::stable_partition(groups, [&](const RowGroup& other) {
      return std::ranges::none_of(joined.ties,
                                  [&](const std::string& tie) { return other.ties.contains(tie); });
    });
    for (RowGroup& other : tied) {
      std::ranges::move(other.pairs, std::back_inserter(joined.pairs));
      joined.ties.merge(other.ties);
    }
    groups.erase(tied.begin(), tied.end());
    groups.push_back(std::move(joined));
  }
  std::vector<MatchedRows> matches;
  matches.reserve(groups.size());
  for (RowGroup& group : groups) matches.push_back(summed(std::move(group.pairs)));
  return matches;
}

}  // namespace torchgauge
