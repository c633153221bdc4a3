#include "harness/bisect/bisect_report.hpp"

#include <fmt/ranges.h>

#include <cmath>

#include "harness/bisect/levels.hpp"
#include "harness/report/explanations.hpp"
#include "harness/results/run_json.hpp"

namespace torchgauge {
namespace {

std::string short_name(const Revision& revision) {
  constexpr std::size_t kShortCommit = 10;
  const bool is_a_commit = revision.id.find_first_not_of("0123456789abcdef") == std::string::npos;
  return is_a_commit ? revision.id.substr(0, kShortCommit) : revision.id;
}

/// The head's figure over the base's. A rate or a speedup is shown as the time behind it.
std::optional<Estimate> ratio_of(const BisectStep& step, const std::optional<Metric>& metric) {
  if (!step.level || !metric || metric->unit == "count") return std::nullopt;
  const auto [value, reach, launches] = *step.level;
  return Estimate{
      .value = std::exp(value),
      .interval = Interval{.low = std::exp(value - reach), .high = std::exp(value + reach)}};
}

std::string describe_level(const BisectStep& step, const std::optional<Metric>& metric) {
  if (!step.result || !step.level) return "";
  if (!metric) return std::string(name_of(step.result->status));
  const std::optional<Estimate> ratio = ratio_of(step, metric);
  if (!ratio || !ratio->interval) return fmt::format("{} {:+g}", metric->label, step.level->value);
  const std::optional<Phase> phase = paired_phase(*metric, step.result->series);
  return fmt::format("{} {} [{}, {}]", (phase ? phase->time : *metric).label,
                     format_change(ratio->value), format_change(ratio->interval->low),
                     format_change(ratio->interval->high));
}

std::string headline_of(const Bisection& bisection) {
  const auto culprits = static_cast<std::size_t>(
      std::ranges::count_if(bisection.steps, &BisectStep::names_a_culprit));
  if (culprits > 0)
    return fmt::format("{} among {}, in {}", counted(culprits, "culprit"),
                       counted(bisection.revisions - 1, "revision"),
                       counted(bisection.steps.size(), "step"));
  return bisection.steps.front().verdict == StepVerdict::kDiffers
             ? "No culprit: the ends differ, but no single revision clearly does"
             : "No culprit: the ends do not clearly differ";
}

Report culprit_report(const BisectStep& step, const std::optional<Metric>& metric) {
  const Result result = step.result.value_or(Result{});
  Report report = report_of(fmt::format("{} {}", short_name(step.head), step.head.title),
                            result.explanation.value_or(Explanation{}));
  std::vector<std::string> facts{
      fmt::format("Against {}: {}", short_name(step.base), describe_level(step, metric))};
  if (step.message) facts.push_back(*step.message);
  for (const Revision& skipped : step.between)
    facts.push_back(fmt::format("It may instead be {} {}, which was skipped", short_name(skipped),
                                skipped.title));
  for (const std::string& warning : result.warnings) facts.push_back("warning: " + warning);
  report.facts.insert(report.facts.begin(), facts.begin(), facts.end());
  return report;
}

}  // namespace

std::string describe_last_step(const Bisection& bisection) {
  const BisectStep& step = bisection.steps.back();
  std::vector<std::string> parts{std::string(name_of(step.verdict)),
                                 describe_level(step, bisection.metric), step.message.value_or("")};
  std::erase(parts, "");
  return fmt::format("{} against {}: {}", short_name(step.head), short_name(step.base),
                     fmt::join(parts, "; "));
}

Json bisection_document(const Bisection& bisection) {
  Json document{{"metric", bisection.metric ? bisection.metric->name : "status"},
                {"revisions", bisection.revisions - 1},
                {"message", headline_of(bisection)},
                {"culprits", Json::array()},
                {"steps", Json::array()}};
  for (const BisectStep& step : bisection.steps) {
    const Result result = step.result.value_or(Result{});
    Json entry{{"commit", step.head.id},
               {"title", step.head.title},
               {"base", step.base.id},
               {"purpose", step.purpose},
               {"verdict", step.verdict},
               {"status", step.result ? Json(result.status) : Json()},
               {"ratio", ratio_of(step, bisection.metric)},
               {"speedup", result.metrics.get(kSpeedup)},
               {"latency_ms", result.metrics.get(kLatency)},
               {"base_latency_ms", result.ab.value_or(AbOutcome{}).a_metrics.get(kLatency)},
               {"launches", step.launches},
               {"message", step.message}};
    document["steps"].push_back(entry);
    if (!step.names_a_culprit()) continue;
    entry["skipped"] = Json::array();
    for (const Revision& skipped : step.between) entry["skipped"].push_back(skipped.id);
    entry["explanation"] = result.explanation;
    entry["warnings"] = result.warnings;
    document["culprits"].push_back(entry);
  }
  return document;
}

Report report_of(const Bisection& bisection) {
  Report report{.headline = headline_of(bisection)};
  Section steps{
      .title = "Steps",
      .headings = {{"revision"}, {"against"}, {"verdict"}, {"found"}, {"launches", true}}};
  for (const BisectStep& step : bisection.steps) {
    steps.rows.push_back({short_name(step.head), short_name(step.base),
                          std::string(name_of(step.verdict)),
                          step.level ? describe_level(step, bisection.metric)
                                     : fmt::format("{:.80}", step.message.value_or("")),
                          std::to_string(step.launches)});
    if (step.names_a_culprit()) report.parts.push_back(culprit_report(step, bisection.metric));
  }
  report.sections.push_back(steps);
  return report;
}

}  // namespace torchgauge
