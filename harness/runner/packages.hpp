#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "harness/results/result.hpp"
#include "harness/runner/package_build.hpp"
#include "harness/runner/toolchains.hpp"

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
  /// Finds what a later case will order.
  using OrdersOf = std::function<std::vector<PackageOrder>(const Case&)>;

  /// A cold cache starts empty in `scratch`, and so does Inductor's own for each compile.
  PackageCache(const Installation& installation, Toolchains& toolchains, Progress& progress,
               fs::path scratch, bool cold, OrdersOf orders_of);

  /// `hears` is for a model with an encoder.
  std::vector<PackageOrder> orders(const Case& spec, const protocol::ModelFiles& model, bool hears);
  /// `upcoming` are the run's cases from this one's workload on.
  CompiledCase get(std::span<const PackageOrder> orders, std::span<const Case> upcoming,
                   TimeLimit& limit);

 private:
  /// What a package that was built early will be charged to the first case that takes it.
  struct Bill {
    CompileCost cost;
    Seconds used;
  };

  [[nodiscard]] bool may_share_the_machine(const Case& spec) const;
  std::vector<PackageOrder> companions_of(const PackageOrder& order,
                                          std::span<const Case> upcoming);
  CompileCost build(const PackageOrder& order, const std::vector<PackageOrder>& companions,
                    TimeLimit& limit);
  /// The cost, unless an earlier case or run has paid it.
  std::optional<CompileCost> provide(const PackageOrder& order, bool is_stored,
                                     std::span<const Case> upcoming, TimeLimit& limit);

  const Installation& installation_;
  Toolchains& toolchains_;
  Progress& progress_;
  fs::path scratch_;
  bool cold_;
  OrdersOf orders_of_;
  /// By entry, each that was started early. One with no bill has failed, or has been paid for.
  std::map<fs::path, std::optional<Bill>> early_;
};

}  // namespace torchgauge
