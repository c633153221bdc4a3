#include "harness/compile/package_build.hpp"

#include "harness/compile/artifacts.hpp"
#include "harness/compile/stored_packages.hpp"

namespace torchgauge {

PackageBuild::PackageBuild(const Installation& installation, PackageOrder order, bool cold,
                           Progress& progress)
    : installation_(installation),
      order_(std::move(order)),
      staging_(order_.entry.parent_path()),
      compilation_(installation, order_.spec, staged_request(), cold, order_.artifacts, progress) {}

protocol::Compile PackageBuild::staged_request() const {
  protocol::Compile request = order_.request;
  request.output = staging_.path() / ("package" + suffix_of(request.target));
  request.code_folder = code_folder(order_.artifacts);
  return request;
}

std::optional<CompileCost> PackageBuild::poll(TimeLimit& limit) {
  const std::optional<CompiledGraph> compiled = compilation_.poll(limit);
  if (!compiled) return std::nullopt;
  const Series& series = order_.spec.series;
  store_package(order_.entry, order_.key,
                {{"model", series.model},
                 {"backend", series.backend},
                 {"graph", order_.request.graph.role},
                 {"dtype", series.dtype},
                 {"torch", installation_.versions().at("torch")}},
                {.path = staged_request().output,
                 .weights = compiled->reply.weights,
                 .cache = compiled->reply.cache,
                 .state = compiled->reply.state,
                 .constants = compiled->reply.constants,
                 .arena_bytes = compiled->reply.arena_bytes,
                 .code_digest = compiled->reply.code_digest,
                 .patches = compiled->reply.patches,
                 .kernel_code = compiled->reply.kernel_code,
                 .calls = compiled->reply.calls});
  return compiled->cost;
}

}  // namespace torchgauge
