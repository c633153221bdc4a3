#pragma once

#include <optional>
#include <vector>

#include "harness/results/result.hpp"
#include "harness/runner/installation.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

struct CompiledCase {
  std::vector<protocol::Package> packages;
  CompileCache cache = CompileCache::kHit;
  std::optional<double> compile_s;          ///< Only if every graph was compiled for this case.
  std::optional<double> peak_device_bytes;  ///< Likewise.
};

/// The environment that gives Inductor and Triton empty caches, in a folder that it makes.
std::map<std::string, std::string> empty_caches(const fs::path& folder);

/// Compiles a case's graphs with AOTInductor, once for each key.
class PackageCache {
 public:
  /// A cold cache starts empty in `scratch`, and so does Inductor's own for each compile.
  PackageCache(const Installation& installation, Progress& progress, fs::path scratch, bool cold);

  CompiledCase get(const Case& spec, const protocol::Load& load, TimeLimit& limit);

  /// The part of every key that describes the compiler. It is worked out on first use.
  const Json& toolchain();

 private:
  protocol::Compile::Reply compile(const Case& spec, protocol::Compile request,
                                   const fs::path& entry, const Json& key, TimeLimit& limit);

  const Installation& installation_;
  Progress& progress_;
  fs::path scratch_;
  bool cold_;
  Json toolchain_;
};

}  // namespace torchgauge
