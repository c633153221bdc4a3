#include "harness/backends/backends.hpp"

#include <algorithm>

#include "harness/base/names.hpp"

namespace torchgauge {

std::vector<std::string> backend_names(const Executables& executables) {
  std::vector<std::string> names(kBackends.size());
  std::ranges::transform(kBackends, names.begin(), &BackendKind::name);
  for (const auto& [name, command] : executables) names.push_back(name);
  return names;
}

std::string find_backend(std::string_view word, const Executables& executables) {
  const std::vector<std::string> names = backend_names(executables);
  return names.at(find_name("backend", word, {names.begin(), names.end()}));
}

BackendKind kind_of(std::string_view backend, const Executables& executables) {
  if (executables.contains(std::string(backend))) return {};
  const auto* found = std::ranges::find(kBackends, backend, &BackendKind::name);
  return found == kBackends.end() ? BackendKind{} : *found;
}

}  // namespace torchgauge
