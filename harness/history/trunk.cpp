#include "harness/history/trunk.hpp"

namespace torchgauge {
namespace {

using RunCounts = std::map<std::string_view, int>;

RunCounts runs_by_branch(const Timeline& timeline) {
  RunCounts counts;
  for (const RunSummary* run : timeline.runs()) ++counts[run->info.branch];
  return counts;
}

}  // namespace

std::optional<std::string> certain_trunk(const Timeline& timeline) {
  const RunCounts counts = runs_by_branch(timeline);
  if (counts.empty() || counts.contains("main")) return "main";
  if (counts.contains("master")) return "master";
  return counts.size() == 1 ? std::optional(std::string(counts.begin()->first)) : std::nullopt;
}

std::string likely_trunk(const Timeline& timeline) {
  if (auto trunk = certain_trunk(timeline)) return *trunk;
  const RunCounts counts = runs_by_branch(timeline);
  return std::string(std::ranges::max_element(counts, {}, &RunCounts::value_type::second)->first);
}

}  // namespace torchgauge
