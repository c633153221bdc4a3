#include "harness/formats/changes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/formats/cells.hpp"
#include "harness/formats/run_json.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

/// By Standing.
constexpr std::array kGroupTitles{"Confirmed regressions", "Suspected, until it holds",
                                  "Improvements", "Accepted or recovered"};

std::string note_on(const Change& change) {
  std::vector<std::string> notes;
  if (!change.confirmed) notes.emplace_back(change.is_regression() ? "worse" : "better");
  if (change.gradual) notes.emplace_back("gradual");
  if (change.recovered) notes.emplace_back(change.is_regression() ? "recovered" : "since lost");
  if (!change.recovered && change.latest != change.after)
    notes.push_back("now " + format_change(change.latest / change.before));
  if (change.acceptance) notes.push_back("accepted: " + change.acceptance->reason);
  return fmt::format("{}", fmt::join(notes, "; "));
}

}  // namespace

void to_json(Json& out, const RunMark& run) {
  out = {{"id", run.id}, {"started_at", run.started_at}, {"commit", run.commit}};
}

Json changes_document(const std::string& branch, std::size_t runs,
                      std::span<const Change* const> changes) {
  return {{"branch", branch},
          {"runs", runs},
          {"changes", std::vector(changes.begin(), changes.end())},
          {"total", changes.size()}};
}

Report report_of_accepted(std::span<const Change* const> changes) {
  Report report{.headline = "Accepted " + counted(changes.size(), "change")};
  for (const Change* change : changes)
    report.facts.push_back(fmt::format("{}: {} {} in {}", change->id, change->metric.label,
                                       format_change(change->ratio()),
                                       label(change->track->series)));
  return report;
}

void to_json(Json& out, const Change* change) {
  out = placed_series(change->track->machine, change->track->series, change->track->id);
  out.update({{"id", change->id},
              {"branch", change->track->branch},
              {"standing", standing_of(*change)},
              {"metric", change->metric.name},
              {"first_run", change->first.id},
              {"first_commit", change->first.commit},
              {"started_at", change->first.started_at},
              {"previous_run", change->last_before.id},
              {"previous_commit", change->last_before.commit},
              {"before", change->before},
              {"after", change->after},
              {"latest", change->latest},
              {"ratio", change->ratio()},
              {"direction", change->is_regression() ? "regression" : "improvement"},
              {"state", change->confirmed ? "confirmed" : "suspected"},
              {"gradual", change->gradual},
              {"recovered", change->recovered},
              {"accepted", nullptr},
              {"fails_gate", change->fails_gate()}});
  if (const auto& note = change->acceptance)
    out["accepted"] = {{"reason", note->reason}, {"at", note->accepted_at}};
}

Report report_of(std::span<const Change* const> changes, const std::string& branch,
                 std::size_t runs) {
  Report report;
  for (const char* title : kGroupTitles) {
    report.sections.push_back({.title = title,
                               .headings = {{"id"},
                                            {"case"},
                                            {"machine"},
                                            {"metric"},
                                            {"from", true},
                                            {"to", true},
                                            {"change", true},
                                            {"since"},
                                            {"commits"},
                                            {"note"}}});
  }
  const auto rows = [&](Standing group) -> auto& {
    return report.sections.at(static_cast<std::size_t>(group)).rows;
  };
  for (const Change* change : changes) {
    rows(standing_of(*change))
        .push_back({change->id, label(change->track->series), change->track->machine,
                    std::string(change->metric.label),
                    format_quantity(change->metric, change->before),
                    format_quantity(change->metric, change->after), format_change(change->ratio()),
                    change->first.started_at.substr(0, 10),
                    fmt::format("{:.10}..{:.10}", change->last_before.commit, change->first.commit),
                    note_on(*change)});
  }
  report.headline = fmt::format("{}, {} suspected, in {} of {}",
                                counted(rows(Standing::kOpen).size(), "confirmed regression"),
                                rows(Standing::kSuspected).size(), counted(runs, "run"), branch);
  if (runs <= kMinHistory)
    report.notes.push_back(fmt::format(
        "A series is watched once it has {} runs to learn its noise from.", kMinHistory));
  return report;
}

}  // namespace torchgauge
