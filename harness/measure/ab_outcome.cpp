#include "harness/measure/ab_outcome.hpp"

#include "harness/measure/profiles.hpp"
#include "harness/measure/timing.hpp"

namespace torchgauge {

AbVerdict verdict_of(const Estimate& speedup, double precision) {
  if (!speedup.interval) return AbVerdict::kInconclusive;
  if (speedup.interval->low > 1) return AbVerdict::kFaster;
  if (speedup.interval->high < 1) return AbVerdict::kSlower;
  return relative_half_width(speedup) <= precision ? AbVerdict::kNoChange
                                                   : AbVerdict::kInconclusive;
}

Result ab_result(const BackendRun& a, const Conditions& a_conditions, const BackendRun& b,
                 const Conditions& b_conditions, bool same_program) {
  const Result first = own_result(a, a_conditions);
  Result result = own_result(b, b_conditions);
  for (std::string& warning : result.warnings) warning.insert(0, "B: ");
  for (const std::string& warning : first.warnings) result.warnings.push_back("A: " + warning);
  result.series.baseline = "A";
  result.series.options["against"] = label(first.series);
  AbOutcome& outcome = result.ab.emplace(AbOutcome{.confidence = b.plan.confidence,
                                                   .same_program = same_program,
                                                   .a_series = first.series,
                                                   .a_metrics = first.metrics,
                                                   .a_compile_cache = first.compile_cache,
                                                   .a_artifacts = first.artifacts});
  if (same_program) {
    result.warnings.emplace_back(
        "both sides ran one and the same program, so any difference is chance");
  }

  // The side that was only stopped has nothing to say.
  const bool blames_a = first.status != Status::kPass && !a.lost_its_partner &&
                        (result.status == Status::kPass || b.lost_its_partner);
  if (blames_a) {
    result.status = first.status;
    result.message = first.message;
    result.log = first.log;
    result.explanation = first.explanation;
  }
  if (result.status != Status::kPass) {
    result.message = (blames_a ? "A: " : "B: ") + result.message.value_or("");
    return result;
  }

  const Estimate speedup = add_speedups(b, a, b_conditions.sampling, result);
  outcome.verdict = verdict_of(speedup, b.plan.spec.budget.precision_percent / 100);
  if (const auto& interval = speedup.interval)
    outcome.within_percent = 100 * (std::max(interval->high, 1 / interval->low) - 1);
  if (result.disturbed) {
    outcome.verdict = AbVerdict::kInconclusive;
    outcome.within_percent.reset();
  } else if (const auto drift = speedup_drift(b.timing.samples, a.timing.samples)) {
    outcome.verdict = AbVerdict::kInconclusive;
    result.warnings.push_back(fmt::format(
        "the ratio moved by {:.1f}% within each launch, so one side was still warming up or "
        "slowing down; --warm-up SECONDS waits for it",
        100 * (std::max(*drift, 1 / *drift) - 1)));
  }
  explain_differences(a, first, b, result);
  return result;
}

}  // namespace torchgauge
