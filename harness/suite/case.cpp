#include "harness/suite/case.hpp"

#include <algorithm>
#include <vector>

namespace torchgauge {

const BackendKind& find_backend(std::string_view name) {
  std::vector<std::string_view> names(kBackends.size());
  std::ranges::transform(kBackends, names.begin(), &BackendKind::name);
  return kBackends.at(find_name("backend", name, names));
}

Case with_backend(Case spec, std::string_view backend) {
  const BackendKind& kind = find_backend(backend);
  spec.series.backend = kind.name;
  spec.series.options.clear();
  spec.series.variant = Series{}.variant;
  // The options of a compiled baseline shape the speedup as much as the backend's own do.
  if (kind.runs_packages || find_backend(spec.series.baseline).runs_packages) {
    spec.series.options = {{"shapes", std::string(name_of(spec.shapes))}, {"weights_as", "inputs"}};
    if (spec.shapes == Shapes::kStatic) spec.series.variant = name_of(spec.shapes);
  }
  return spec;
}

bool same_workload(const Case& first, const Case& second) {
  Case other = with_backend(second, first.series.backend);
  other.skip_reason = first.skip_reason;
  return other == first;
}

}  // namespace torchgauge
