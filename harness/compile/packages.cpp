#include "harness/compile/packages.hpp"

#include <list>

#include "harness/base/digest.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/compile/artifacts.hpp"
#include "harness/compile/compile_variables.hpp"
#include "harness/compile/stored_packages.hpp"
#include "harness/environment/machine.hpp"

namespace torchgauge {
namespace {

std::size_t compiles_at_once() {
  constexpr double kMost = 4;
  constexpr double kBytesEach = 4.0 * (1 << 30);
  return static_cast<std::size_t>(std::min(
      {kMost, static_cast<double>(describe_machine().cores), usable_memory_bytes() / kBytesEach}));
}

}  // namespace

std::vector<PackageOrder> PackageCache::orders_of(const Case& spec) {
  TimeLimit limit{.allowed = spec.timeout};
  const protocol::ModelFiles files = models_.sources().without_weights(spec, limit);
  return orders(spec, files, models_.inspect(spec, files, limit).dimensions);
}

std::vector<PackageOrder> PackageCache::orders(const Case& spec, const protocol::ModelFiles& model,
                                               const protocol::Dimensions& dimensions) {
  std::vector<PackageOrder> orders;
  for (auto& [name, request] : graph_jobs(spec, model, dimensions)) {
    request.marks_kernels = request.returns_experts = request.target == Target::kAoti;
    Json key{{"request", request},
             {"device", spec.series.device_name},
             {"toolchain", toolchains_.of(spec.series.backend)}};
    key["request"]["model"] = key_of(request.model);
    if (request.model.autocast) key["autocast"] = *request.model.autocast;
    // Or the two modes would share an encoder, and one would lose its compile time.
    if (cold_) key["mode"] = spec.series.mode;
    orders.push_back({.spec = spec,
                      .request = request,
                      .key = key,
                      .entry = (cold_ ? python_.scratch.path() : cache_folder()) / "packages" /
                               digest(dump_json(key))});
  }
  return orders;
}

/// Not if the compile is being measured, holds the weights, takes several cores as a regional one
/// does, or may time kernels to choose among.
bool PackageCache::may_share_the_machine(const Case& spec) const {
  const auto tunes = [](const auto& variable) {
    return variable.first.find("AUTOTUNE") != std::string::npos;
  };
  return !cold_ && !spec.skip_reason && spec.kind().compiles == Compiles::kAheadOfTime &&
         spec.series.device == Device::kCpu && !compiles_with_weights(spec) &&
         !spec.compile.regional && spec.own_options().inductor_settings().empty() &&
         std::ranges::none_of(compile_variables(), tunes);
}

std::vector<PackageOrder> PackageCache::companions_of(const PackageOrder& order,
                                                      std::span<const Case> upcoming) {
  constexpr int kCasesAhead = 16;
  std::vector<PackageOrder> companions;
  if (!may_share_the_machine(order.spec) || order.artifacts || wants_torch_logs())
    return companions;
  const std::size_t at_once = compiles_at_once();
  const auto has_room = [&] { return companions.size() + 1 < at_once; };
  int looked_at = 0;
  for (const Case& spec : upcoming) {
    if (!has_room() || looked_at == kCasesAhead) break;
    if (!may_share_the_machine(spec)) continue;
    ++looked_at;
    // What fails here fails again in its own case's turn, which reports it.
    attempt([&] {
      for (PackageOrder& other : orders_of(spec)) {
        if (has_room() && other.entry != order.entry && !find_package(other.entry) &&
            early_.try_emplace(other.entry).second)
          companions.push_back(std::move(other));
      }
    });
  }
  return companions;
}

CompileCost PackageCache::build(const PackageOrder& order,
                                const std::vector<PackageOrder>& companions, TimeLimit& limit) {
  python_.progress.stage(fmt::format(
      "building the {} package{}", order.spec.series.backend,
      companions.empty() ? "" : fmt::format(", and {} more beside it", companions.size())));
  std::optional<PackageBuild> own(std::in_place, python_.installation, order, cold_,
                                  python_.progress);
  struct Early {
    std::unique_ptr<PackageBuild> build;
    TimeLimit limit;
  };
  std::list<Early> others;
  for (const PackageOrder& other : companions) {
    attempt([&] {
      others.push_back({.build = std::make_unique<PackageBuild>(python_.installation, other, cold_,
                                                                python_.progress),
                        .limit = {.allowed = other.spec.timeout}});
    });
  }
  const auto has_ended = [&](Early& other) {
    std::optional<CompileCost> cost;
    if (attempt([&] { cost = other.build->poll(other.limit); })) return true;
    if (cost) early_[other.build->entry()] = {.cost = *cost, .used = other.limit.used};
    return cost.has_value();
  };
  std::optional<CompileCost> cost;
  while (!(cost = own->poll(limit))) others.remove_if(has_ended);
  own.reset();
  while (!others.empty()) others.remove_if(has_ended);
  return *cost;
}

std::optional<CompileCost> PackageCache::provide(const PackageOrder& order, bool is_stored,
                                                 std::span<const Case> upcoming, TimeLimit& limit) {
  if (is_stored) {
    const auto early = early_.find(order.entry);
    const auto bill = early == early_.end() ? std::nullopt : std::exchange(early->second, {});
    if (!bill) return std::nullopt;
    limit.used += bill->used;
    return bill->cost;
  }
  trim_cache();
  const std::vector<PackageOrder> companions = companions_of(order, upcoming);
  try {
    return build(order, companions, limit);
  } catch (const CaseFailure& failure) {
    if (companions.empty() || failure.status != Status::kOutOfMemory) throw;
    return build(order, {}, limit);
  }
}

CompiledCase PackageCache::get(std::span<const PackageOrder> orders, std::span<const Case> upcoming,
                               TimeLimit& limit) {
  CompiledCase compiled{.cost = CompileCost{}};
  for (const PackageOrder& order : orders) {
    CacheScope::keep(order.entry);
    std::optional<protocol::Package> package = find_package(order.entry);
    // A stored package has no logs. Those for the terminal are wanted once in a run.
    if (order.artifacts || (wants_torch_logs() && logged_.insert(order.entry).second))
      package.reset();
    if (const auto cost = provide(order, package.has_value(), upcoming, limit)) {
      if (compiled.cost) compiled.cost->add(*cost);
      compiled.cache = cold_ ? CompileCache::kCold : CompileCache::kMiss;
    } else {
      compiled.cost.reset();
    }
    if (!package) package = find_package(order.entry);
    if (!package) throw Error("{}: changed right after it was written", order.entry.string());
    compiled.packages.push_back(*package);
  }
  return compiled;
}

}  // namespace torchgauge
