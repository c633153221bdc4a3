#include "harness/store/merge_report.hpp"

#include <algorithm>

namespace torchgauge {

Report report_of(std::span<const Merged> runs, const std::string& place) {
  Section section{.title = "Runs",
                  .headings = {{"id"}, {"started"}, {"added", true}, {"known", true}}};
  Merged total;
  for (const Merged& run : runs) {
    section.rows.push_back(
        {run.id, run.started_at, std::to_string(run.added), std::to_string(run.known)});
    total.added += run.added;
    total.replaced += run.replaced;
    total.passed_over += run.passed_over;
  }
  Report report{.headline = fmt::format("Added {} to {}", counted(total.added, "result"), place),
                .sections = {section}};
  if (total.replaced > 0)
    report.notes.push_back(
        fmt::format("Replaced {} of a shard that was run again; the earlier attempt is kept.",
                    counted(total.replaced, "result")));
  if (total.passed_over > 0)
    report.notes.push_back(fmt::format("Passed over {} of a shard that has been run again since.",
                                       counted(total.passed_over, "result")));
  if (std::ranges::count(runs, kUnknownWord, &Merged::started_at) > 0)
    report.notes.emplace_back(
        "Runs with no date come before all others, in this order; --date gives one.");
  return report;
}

}  // namespace torchgauge
