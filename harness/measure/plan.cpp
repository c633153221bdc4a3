#include "harness/measure/side.hpp"

#include <algorithm>

#include "harness/environment/machine.hpp"

namespace torchgauge {

namespace {

Side side_of(const Case& spec) {
  Side side{.spec = spec,
            .limit = {.allowed = spec.timeout},
            .disturbances = DisturbanceLog(spec.budget.max_disturbance_percent / 100)};
  if (const std::int64_t cores = describe_machine().cores;
      spec.series.device == Device::kCpu && spec.series.threads > cores) {
    side.disturbances.spoil_all(
        fmt::format("its {} threads had {} core{}; use --threads {} or fewer", spec.series.threads,
                    cores, cores == 1 ? "" : "s", cores));
  }
  if (spec.skip_reason) {
    side.failure = CaseFailure(Status::kSkipped, *spec.skip_reason);
  } else if (spec.eager_obstacle && spec.series.backend == kEager) {
    side.failure = CaseFailure(
        Status::kModelFailToLoad,
        fmt::format("eager declines the model: {}; use --backend transformers,aot_inductor{}{}",
                    *spec.eager_obstacle,
                    spec.requested.baseline == kEager ? " --baseline transformers" : "",
                    spec.chosen_reference == kEager ? " --reference transformers" : ""));
  } else if (spec.eager_obstacle && spec.requested.default_backends) {
    side.warnings.push_back("transformers takes the place of eager, which declines the model: " +
                            *spec.eager_obstacle);
  }
  return side;
}

}  // namespace

std::vector<Side> make_sides(std::span<const Case> cases) {
  std::vector<Side> sides;
  sides.reserve(2 * cases.size());
  for (const Case& spec : cases) sides.push_back(side_of(spec));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].skip_reason || cases[i].series.backend == cases[i].series.baseline) continue;
    const Case baseline = baseline_of(cases[i]);
    auto listed = std::ranges::find_if(
        sides, [&](const Side& side) { return side.spec.series == baseline.series; });
    if (listed == sides.end()) {
      listed = sides.insert(sides.end(), side_of(baseline));
      listed->has_row = false;
    }
    sides[i].baseline = &*listed;
  }
  return sides;
}

std::vector<Side> make_rivals(const Case& a, const Case& b, double confidence) {
  std::vector<Side> sides{side_of(a), side_of(b)};
  sides.front().name = "A";
  sides.back().name = "B";
  sides.back().baseline = &sides.front();
  sides.back().confidence = confidence;
  return sides;
}

void end_rivals_together(std::span<Side> sides) {
  if (std::ranges::none_of(sides,
                           [](const Side& side) { return !side.name.empty() && side.failure; }))
    return;
  for (Side& side : sides) {
    if (side.failure) continue;
    side.failure = CaseFailure(Status::kSkipped, "the other side failed");
    side.lost_its_rival = true;
  }
}

}  // namespace torchgauge
