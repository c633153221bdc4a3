#include "harness/history/difference_report.hpp"

#include <algorithm>
#include <cmath>

#include "harness/report/cells.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {

namespace {

/// With no history to judge by, a change of this size is still worth a look.
constexpr double kWorthALook = 1.05;

std::string describe_end(std::string_view side, const RunInfo& run) {
  return fmt::format("{}: run {}, started {}, commit {:.12} of {}, on {}{}", side, run.id,
                     run.started_at, run.commit, run.branch, run.machine.name,
                     run.is_finished() ? "" : ", unfinished");
}

std::string headline_of(const Differences& found) {
  return fmt::format("{}, {}", counted(found.count(Direction::kRegression), "regression"),
                     counted(found.count(Direction::kImprovement), "improvement"));
}

std::string describe_passes(const PassRate& rate) {
  if (rate.cases == 0) return "The two runs have no case in common";
  return fmt::format("Passed, of {} in common: {} ({:.0f}%) → {} ({:.0f}%)",
                     counted(rate.cases, "case"), rate.base_passed,
                     100.0 * rate.base_passed / rate.cases, rate.head_passed,
                     100.0 * rate.head_passed / rate.cases);
}

Section status_section(const Differences& found) {
  Section section{.title = "Statuses",
                  .headings = {{"case"}, {"base"}, {"head"}, {"change"}, {"cause"}}};
  for (const StatusChange& change : found.statuses) {
    section.rows.push_back(
        {(*found.names)(change.series), change.base, change.head,
         change.direction == Direction::kNeither ? "" : std::string(name_of(change.direction)),
         fmt::format("{:.120}", change.message.value_or(""))});
  }
  return section;
}

Section metric_section(std::string title, const Differences& found, Finding finding) {
  Section section{
      .title = std::move(title),
      .headings = {
          {"case"}, {"metric"}, {"base", true}, {"head", true}, {"change", true}, {"noise", true}}};
  for (const MetricChange& change : found.metrics) {
    if (change.finding != finding) continue;
    if (finding == Finding::kUnjudged && std::abs(std::log(change.ratio())) < std::log(kWorthALook))
      continue;
    section.rows.push_back(
        {(*found.names)(change.place->series) + format_caveats(change.place->caveats),
         std::string(change.metric.label), format_quantity(change.metric, change.base.value),
         format_quantity(change.metric, change.head.value), format_change(change.ratio()),
         change.noise_percent ? fmt::format("{:.1f}%", *change.noise_percent) : "unknown"});
  }
  return section;
}

Section means_section(const Differences& found) {
  Section section{
      .title = "Geometric means, over the cases that passed in both",
      .headings = {{"metric"}, {"cases", true}, {"base", true}, {"head", true}, {"change", true}}};
  for (const auto& [metric, cases, base, head] : found.aggregates) {
    section.rows.push_back({std::string(metric.label), std::to_string(cases),
                            format_quantity(metric, base), format_quantity(metric, head),
                            format_change(head / base)});
  }
  return section;
}

Section environment_section(const Differences& found) {
  Section section{.title = "What else differs", .headings = {{"name"}, {"base"}, {"head"}}};
  for (const auto& [name, base, head] : found.environment)
    section.rows.push_back({name, base, head});
  return section;
}

}  // namespace

Json counts_of(const Differences& differences) {
  return {
      {"regression", differences.count(Direction::kRegression)},
      {"improvement", differences.count(Direction::kImprovement)},
      {"suspected",
       std::ranges::count(differences.metrics, Finding::kSuspected, &MetricChange::finding)},
      {"noise", std::ranges::count(differences.metrics, Finding::kNoise, &MetricChange::finding)},
      {"unjudged",
       std::ranges::count(differences.metrics, Finding::kUnjudged, &MetricChange::finding)}};
}

void to_json(Json& out, const Differences& differences) {
  out = {{"base", differences.base},
         {"head", differences.head},
         {"pass_rate", differences.pass_rate},
         {"environment", differences.environment},
         {"counts", counts_of(differences)},
         {"series", differences.series},
         {"judged", differences.judged},
         {"obstacle", differences.obstacle},
         {"unfinished",
          {{"base", !differences.base.is_finished()}, {"head", !differences.head.is_finished()}}},
         {"newer_runs", differences.newer_runs},
         {"passes", differences.passes()},
         {"total", differences.metrics.size()},
         {"geometric_means", Json::array()},
         {"statuses", Json::array()},
         {"metrics", Json::array()}};
  for (const auto& [metric, cases, base, head] : differences.aggregates) {
    out["geometric_means"].push_back({{"metric", metric.name},
                                      {"cases", cases},
                                      {"base", base},
                                      {"head", head},
                                      {"ratio", head / base}});
  }
  for (const StatusChange& change : differences.statuses) {
    out["statuses"]
        .emplace_back(placed_series(change.machine, change.series, *differences.names))
        .update({{"base", change.base},
                 {"head", change.head},
                 {"direction", change.direction},
                 {"message", change.message}});
  }
  for (const MetricChange& change : differences.metrics) {
    out["metrics"]
        .emplace_back(
            placed_series(change.place->machine, change.place->series, *differences.names))
        .update({{"metric", change.metric.name},
                 {"base", change.base},
                 {"head", change.head},
                 {"ratio", change.ratio()},
                 {"noise_percent", change.noise_percent},
                 {"caveats", change.place->caveats},
                 {"finding", change.finding}});
  }
}

Report report_of(const Differences& differences) {
  Report report{
      .headline = headline_of(differences),
      .facts = {describe_end("Base", differences.base), describe_end("Head", differences.head),
                describe_passes(differences.pass_rate),
                fmt::format("{} of {} series judged", differences.judged, differences.series)},
      .sections = {status_section(differences),
                   metric_section("Worse", differences, Finding::kRegression),
                   metric_section("Better", differences, Finding::kImprovement),
                   metric_section("Suspected: far out, but among so many figures perhaps by chance",
                                  differences, Finding::kSuspected),
                   metric_section("Moved by 5% or more, with no history to judge by", differences,
                                  Finding::kUnjudged),
                   means_section(differences), environment_section(differences)}};
  const auto count = [&](Finding finding) {
    return std::ranges::count(differences.metrics, finding, &MetricChange::finding);
  };
  if (const auto quiet = count(Finding::kNoise); quiet > 0)
    report.notes.push_back(
        fmt::format("Within the noise from run to run: {}.", counted(quiet, "figure")));
  if (const auto suspected = count(Finding::kSuspected); suspected > 0)
    report.headline += fmt::format(", {} suspected", suspected);
  if (const auto unjudged = count(Finding::kUnjudged); unjudged > 0) {
    report.headline += fmt::format(", {} not judged", counted(unjudged, "figure"));
    report.notes.emplace_back(
        "A figure is judged once its series has 5 runs on the base's machine, on its branch or the "
        "trunk. "
        "`torchgauge ab` needs no history.");
  }
  for (const std::string& id : differences.newer_runs)
    report.notes.push_back(fmt::format("Run {} is newer, but has not finished.", id));
  if (differences.obstacle)
    report.notes.push_back(fmt::format("With --strict this fails: {}.", *differences.obstacle));
  return report;
}

}  // namespace torchgauge
