#include "harness/measure/plan.hpp"

#include <algorithm>

namespace torchgauge {

bool BackendPlan::profiles_launch(int launch) const {
  const Host host = spec.kind().host;
  if (!has_row || host == Host::kExecutable || host == Host::kOwnTool) return false;
  return spec.explain || ((spec.measures.operators || spec.compile.attention) && launch == 0);
}

std::vector<BackendPlan> plan_backends(std::span<const Case> cases) {
  std::vector<BackendPlan> plans;
  for (const Case& spec : cases) plans.push_back({.spec = spec, .number = plans.size()});
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].skip_reason || !cases[i].measures.time || cases[i].series.is_its_own_baseline())
      continue;
    const Case baseline = baseline_of(cases[i]);
    const auto listed = std::ranges::find_if(
        plans, [&](const BackendPlan& plan) { return plan.spec.series == baseline.series; });
    plans[i].baseline = listed - plans.begin();
    if (listed == plans.end())
      plans.push_back({.spec = baseline, .number = plans.size(), .has_row = false});
  }
  return plans;
}

std::vector<BackendPlan> plan_ab_pair(const Case& a, const Case& b, double confidence,
                                      const StoppingRule& is_enough) {
  return {{.spec = a, .title = "A", .is_in_ab_pair = true},
          {.spec = b,
           .title = "B",
           .number = 1,
           .baseline = 0,
           .is_in_ab_pair = true,
           .confidence = confidence,
           .is_enough = is_enough}};
}

std::optional<CaseFailure> obstacle_of(const Case& spec) {
  if (spec.skip_reason) return CaseFailure(Status::kSkipped, *spec.skip_reason);
  if (!spec.eager_obstacle || spec.series.backend != kEager) return std::nullopt;
  return CaseFailure(
      Status::kModelFailToLoad,
      fmt::format("eager declines the model: {}; use --backend transformers,aot_inductor{}{}",
                  *spec.eager_obstacle,
                  spec.requested.baseline == kEager ? " --baseline transformers" : "",
                  spec.chosen_reference == kEager ? " --reference transformers" : ""));
}

}  // namespace torchgauge
