#include "harness/report/verdict_report.hpp"

#include <algorithm>

#include "harness/report/cells.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge {

std::string verdict_lines(const Run& run, Expectations& expectations, bool failures_only) {
  std::string text;
  const SeriesNames names(run.cases());
  for (const Result& result : run.results) {
    const Check check = expectations.check(result);
    if (failures_only && !fails_gate(check.verdict)) continue;
    text += fmt::format("{:<16}  {}", name_of(check.verdict), names(result.series));
    text += format_caveats(caveats_of(result));
    if (check.verdict != Verdict::kPass)
      text += fmt::format(": accuracy={}", name_of(result.status));
    if (check.expected && check.expected != result.status)
      text += fmt::format(", expected={}", name_of(*check.expected));
    if (check.expected_graph_breaks) {
      text += fmt::format(", graph_breaks={}, expected={}", graph_breaks_of(result).value_or(0),
                          *check.expected_graph_breaks);
    }
    if (fails_gate(check.verdict))
      text += fmt::format("; {} {}", check.expected ? "edit" : "add a row to", check.place);
    text += '\n';
  }
  if (failures_only) return text;
  for (const Series& series : run.missing) {
    text += fmt::format("{:<16}  {}: the run did not get to its end\n", "MISSING", names(series));
  }
  return text;
}

std::string absent_lines(const Run& run, Expectations& expectations) {
  std::string text;
  for (const auto& [key, place] : expectations.absent_from(run.cases()))
    text += fmt::format("{:<16}  {} {}: expected by {}\n", "ABSENT", printable(key.first),
                        printable(key.second), place);
  return text;
}

std::string update_advice(const Run& run, const std::string& program, const std::string& expected,
                          const std::string& source) {
  const auto is_off = [](const Result& result) {
    return result.verdict && fails_gate(*result.verdict);
  };
  if (std::ranges::none_of(run.results, is_off)) return "";
  const bool worsens = std::ranges::any_of(run.results, [&](const Result& result) {
    return is_off(result) &&
           (result.status != Status::kPass ||
            (result.verdict != Verdict::kImproved && graph_breaks_of(result) > 0));
  });
  return fmt::format(
      "To expect these results from now on:\n  {} check --run {} {} --expected {} "
      "--update{}\n",
      program, shell_quote(printable(run.info.id)), source, shell_quote(expected),
      worsens ? " --reason TEXT" : "");
}

}  // namespace torchgauge
