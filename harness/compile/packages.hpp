#pragma once

#include <optional>
#include <vector>

#include "harness/compile/package_build.hpp"
#include "harness/compile/toolchains.hpp"
#include "harness/model_files/model_library.hpp"

namespace torchgauge {

struct CompiledCase {
  std::vector<protocol::Package> packages;
  CompileCache cache = CompileCache::kHit;
  std::optional<CompileCost> cost;  ///< Only if every graph was compiled for this case.
};

/// Compiles a case's graphs, once for each key. While it does, spare cores compile those of the
/// cases to come. No compile outlives a call, so none runs beside a sample.
class PackageCache {
 public:
  /// A cold cache starts empty, and so does Inductor's own for each compile.
  PackageCache(ModelLibrary& models, bool cold)
      : models_(models), python_(models.python()), toolchains_(python_.installation), cold_(cold) {}

  [[nodiscard]] const Installation& installation() const { return python_.installation; }
  [[nodiscard]] bool is_cold() const { return cold_; }
  [[nodiscard]] Toolchains& toolchains() { return toolchains_; }

  std::vector<PackageOrder> orders(const Case& spec, const protocol::ModelFiles& model,
                                   const protocol::Dimensions& dimensions);
  /// `upcoming` are the run's cases from this one's workload on.
  CompiledCase get(std::span<const PackageOrder> orders, std::span<const Case> upcoming,
                   TimeLimit& limit);

 private:
  /// What a package that was built early will be charged to the first case that takes it.
  struct Bill {
    CompileCost cost;
    Seconds used;
  };

  /// Needs no weights.
  std::vector<PackageOrder> orders_of(const Case& spec);
  [[nodiscard]] bool may_share_the_machine(const Case& spec) const;
  std::vector<PackageOrder> companions_of(const PackageOrder& order,
                                          std::span<const Case> upcoming);
  CompileCost build(const PackageOrder& order, const std::vector<PackageOrder>& companions,
                    TimeLimit& limit);
  /// The cost, unless an earlier case or run has paid it.
  std::optional<CompileCost> provide(const PackageOrder& order, bool is_stored,
                                     std::span<const Case> upcoming, TimeLimit& limit);

  ModelLibrary& models_;
  PythonEnvironment& python_;
  Toolchains toolchains_;
  bool cold_;
  /// By entry, each that was started early. One with no bill has failed, or has been paid for.
  std::map<fs::path, std::optional<Bill>> early_;
  std::set<fs::path> logged_;
};

}  // namespace torchgauge
