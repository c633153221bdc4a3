#include "harness/report/ledgers.hpp"

#include <fmt/ranges.h>

#include "harness/report/report.hpp"
#include "harness/report/run_notes.hpp"
#include "harness/results/series_names.hpp"

namespace torchgauge {
namespace {

std::string describe_plan(const MemoryPlan& plan) {
  std::vector<std::string> parts{"weights " + format_bytes(plan.weight_bytes)};
  if (plan.cache_bytes > 0) parts.push_back("cache " + format_bytes_or_dash(plan.cache_bytes));
  if (plan.activation_bytes) parts.push_back("activations " + format_bytes(*plan.activation_bytes));
  for (const double arena : plan.arena_bytes) parts.push_back("arena " + format_bytes(arena));
  return fmt::format("\nplanned: {}, logits {}", fmt::join(parts, ", "),
                     format_bytes(plan.logit_bytes));
}

Section section_of_ledger(const Series& series, const Ledger& ledger) {
  Section section{
      .title = SeriesNames()(series) + (ledger.planned ? describe_plan(*ledger.planned) : ""),
      .headings = {{.title = "Stage"}}};
  for (const char* title :
       {"Anonymous", "File-backed", "Device", "Measured", "Planned", "Remainder"})
    section.headings.push_back({.title = title, .numeric = true});
  for (const LedgerEntry& entry : ledger.stages) {
    std::vector<std::string>& row = section.rows.emplace_back(1, std::string(name_of(entry.stage)));
    for (const auto& bytes : {entry.anonymous_bytes, entry.file_bytes, entry.device_bytes,
                              entry.measured_bytes, entry.planned_bytes, entry.remainder_bytes})
      row.push_back(format_bytes_or_dash(bytes));
  }
  return section;
}

}  // namespace

std::string format_ledgers(const Run& run) {
  Report report{.headline = describe_run(run.info), .notes = run_notes(run)};
  for (const Result& result : run.results) {
    if (result.ledger) report.sections.push_back(section_of_ledger(result.series, *result.ledger));
  }
  if (report.sections.empty()) report.facts.emplace_back("None of its results has a ledger.");
  return report_for_terminal(report);
}

}  // namespace torchgauge
