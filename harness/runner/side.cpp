#include "harness/runner/side.hpp"

#include <algorithm>

namespace torchgauge {

std::vector<Side> make_sides(std::span<const Case> cases) {
  std::vector<Side> sides;
  sides.reserve(2 * cases.size());
  for (const Case& spec : cases) sides.push_back({.spec = spec});
  for (std::size_t i = 0; i < cases.size(); ++i) {
    if (cases[i].skip_reason || cases[i].series.backend == cases[i].series.baseline) continue;
    const Case baseline = baseline_of(cases[i]);
    const auto listed = std::ranges::find_if(
        sides, [&](const Side& side) { return side.spec.series == baseline.series; });
    sides[i].baseline = listed != sides.end()
                            ? &*listed
                            : &sides.emplace_back(Side{.spec = baseline, .has_row = false});
  }
  for (Side& side : sides) {
    const Case& spec = side.spec;
    side.limit.allowed = spec.timeout;
    if (spec.skip_reason) {
      side.failure = CaseFailure(Status::kSkipped, *spec.skip_reason);
    } else if (spec.foreign_type && spec.series.backend == kEager) {
      side.failure = CaseFailure(
          Status::kModelFailToLoad,
          fmt::format("\"model_type\" (\"{}\") is not implemented for eager; use --backend "
                      "transformers,aot_inductor",
                      *spec.foreign_type));
    }
  }
  return sides;
}

}  // namespace torchgauge
