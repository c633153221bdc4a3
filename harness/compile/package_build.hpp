#pragma once

#include "harness/cache/cache_hold.hpp"
#include "harness/compile/compiler.hpp"

namespace torchgauge {

/// One graph of a case, and its place in the compile cache.
struct PackageOrder {
  Case spec;
  protocol::Compile request;
  Json key;
  fs::path entry;
  std::optional<fs::path> artifacts;  ///< Of the case that asks for it.
};

/// An order on its way into the cache.
class PackageBuild {
 public:
  PackageBuild(const Installation& installation, PackageOrder order, bool cold, Progress& progress);

  [[nodiscard]] const fs::path& entry() const { return order_.entry; }
  /// Waits a moment. It must be called again soon, until the package is stored and it gives the
  /// cost.
  std::optional<CompileCost> poll(TimeLimit& limit);

 private:
  [[nodiscard]] protocol::Compile staged_request() const;

  const Installation& installation_;
  PackageOrder order_;
  CacheHold hold_{order_.entry};
  TemporaryFolder staging_;
  Compilation compilation_;
};

}  // namespace torchgauge
