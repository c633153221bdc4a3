#include "harness/history/change_report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/history/difference_report.hpp"
#include "harness/report/cells.hpp"
#include "harness/results/run_json.hpp"
#include "harness/stats/noise.hpp"

namespace torchgauge {
namespace {

/// By Standing.
constexpr std::array kGroupTitles{"Confirmed regressions", "Suspected, until it holds",
                                  "Improvements", "Accepted, recovered or no slower"};

std::string describe_shifts(std::span<const Shift> shifts) {
  std::vector<std::string> parts;
  for (const Shift& shift : shifts)
    parts.push_back(fmt::format("{} {}", shift.metric.label, format_change(shift.ratio())));
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// What a row says beside its lead's figures, and what the pages say too.
std::vector<std::string> notes_on(const Change& change, const Shift& shift) {
  const bool is_worse = shift.direction == Direction::kRegression;
  std::vector<std::string> notes;
  notes.reserve(change.hardware.size());
  for (const auto& [name, base, head] : change.hardware)
    notes.push_back(fmt::format("{} {} → {}", name, base, head));
  if (shift.direction == Direction::kNeither) notes.emplace_back("within the noise");
  if (shift.gradual) notes.emplace_back("gradual");
  if (shift.flips) notes.emplace_back("flips between these levels");
  if (shift.recovered) {
    notes.emplace_back(is_worse ? "recovered" : "since lost");
    return notes;
  }
  if (shift.after != shift.initial) {
    notes.push_back(fmt::format("now {} of the {} that it was", format_change(shift.ratio()),
                                format_change(shift.initial / shift.before)));
  }
  if (format_change(shift.latest / shift.before) != format_change(shift.ratio()))
    notes.push_back("with later changes, now " + format_change(shift.latest / shift.before));
  return notes;
}

std::string note_on(const Change& change) {
  const Shift& lead = change.lead();
  std::vector<std::string> notes = notes_on(change, lead);
  if (change.standing == Standing::kSuspected)
    notes.emplace(notes.begin(), lead.direction == Direction::kRegression ? "worse" : "better");
  if (change.shifts.size() > 1)
    notes.push_back("with " + describe_shifts(std::span(change.shifts).subspan(1)));
  if (lead.acceptance) notes.push_back("accepted: " + lead.acceptance->reason);
  return fmt::format("{}", fmt::join(notes, "; "));
}

Json figures_of(const Shift& shift) {
  return {{"metric", shift.metric.name},  {"before", shift.before},
          {"initial", shift.initial},     {"after", shift.after},
          {"latest", shift.latest},       {"ratio", shift.ratio()},
          {"direction", shift.direction}, {"state", shift.confirmed ? "confirmed" : "suspected"},
          {"gradual", shift.gradual},     {"recovered", shift.recovered},
          {"flips", shift.flips}};
}

std::vector<std::string> notes_on(const Gate& gate) {
  std::vector<std::string> notes;
  if (gate.obstacle) {
    notes.push_back(fmt::format("The gate fails, since it judged nothing: {}.", *gate.obstacle));
  } else if (gate.judged < gate.series) {
    notes.push_back(
        fmt::format("A series is judged once it has {} undisturbed passes to learn its noise from.",
                    kMinHistory));
  }
  if (!gate.misdated.empty()) {
    notes.push_back(
        fmt::format("Disregarded for an impossible date, until `torchgauge db remove` takes them "
                    "out: {}.",
                    fmt::join(gate.misdated, ", ")));
  }
  return notes;
}

Report listing(std::string headline, std::span<const Change* const> changes) {
  Report report{.headline = std::move(headline)};
  for (const Change* change : changes)
    report.facts.push_back(fmt::format("{}: {} in {}", change->id, describe_shifts(change->shifts),
                                       change->track->name()));
  return report;
}

}  // namespace

Json changes_document(const Gate& gate, std::span<const Change* const> changes) {
  return {{"branch", gate.branch},     {"runs", gate.runs},
          {"series", gate.series},     {"judged", gate.judged},
          {"obstacle", gate.obstacle}, {"misdated", gate.misdated},
          {"passes", gate.passes()},   {"changes", std::vector(changes.begin(), changes.end())},
          {"total", changes.size()}};
}

Report report_of_accepted(std::span<const Change* const> changes) {
  return listing("Accepted " + counted(changes.size(), "change"), changes);
}

Report report_of_withdrawn(std::span<const Change* const> changes) {
  return listing(changes.empty() ? "None of these was accepted"
                                 : "No longer accepted: " + counted(changes.size(), "change"),
                 changes);
}

Json change_document(const Change& change, const Shift& shown) {
  Json out = placed_series(change.track->machine, change.track->series, *change.track->names,
                           change.track->id);
  out.update(figures_of(shown));
  out.update({{"id", change.id},
              {"branch", change.track->branch},
              {"standing", change.standing},
              {"first_run", shown.first.id},
              {"first_commit", shown.first.commit},
              {"started_at", shown.first.started_at},
              {"previous_run", shown.last_before.id},
              {"previous_commit", shown.last_before.commit},
              {"hardware", change.hardware},
              {"notes", notes_on(change, shown)},
              {"accepted", nullptr},
              {"fails_gate", change.fails_gate()}});
  for (const Shift& shift : change.shifts) out["metrics"].push_back(figures_of(shift));
  if (const auto& note = change.lead().acceptance)
    out["accepted"] = {{"reason", note->reason}, {"at", note->accepted_at}};
  return out;
}

void to_json(Json& out, const Change* change) { out = change_document(*change, change->lead()); }

Report report_of(const Gate& gate, std::span<const Change* const> changes) {
  Report report{.notes = notes_on(gate)};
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
    const Shift& lead = change->lead();
    rows(change->standing)
        .push_back({change->id, change->track->name(), change->track->machine,
                    std::string(lead.metric.label), format_quantity(lead.metric, lead.before),
                    format_quantity(lead.metric, lead.after), format_change(lead.ratio()),
                    lead.first.started_at.substr(0, 10),
                    fmt::format("{:.10}..{:.10}", lead.last_before.commit, lead.first.commit),
                    note_on(*change)});
  }
  report.headline = fmt::format("{}, {} suspected, in {} of {}; {} of {} series judged",
                                counted(rows(Standing::kOpen).size(), "confirmed regression"),
                                rows(Standing::kSuspected).size(), counted(gate.runs, "run"),
                                gate.branch, gate.judged, gate.series);
  return report;
}

}  // namespace torchgauge
