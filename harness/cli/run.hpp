#pragma once

#include "harness/cli/pytorch_flags.hpp"
#include "harness/cli/recipe.hpp"
#include "harness/cli/run_identity.hpp"

namespace torchgauge::cli {

struct SlurmFlags {
  bool wanted = false;
  std::int64_t shards = 0;
  std::vector<std::string> options;
  std::string folder = "torchgauge-slurm";
};

struct RunFlags {
  CaseFlags cases;
  PytorchFlags pytorch;
  SlurmFlags slurm;
  RunIdentity identity;
  std::optional<std::string> python;
  std::string db;
  std::string format;
  std::string expected;
  std::string save_outputs;
  bool profile = false;
  std::string profile_dir;
  std::string artifacts;
  bool cold = false;
  bool dry_run = false;
  std::string shard;
  std::string resume;

  void declare(CLI::App& app);

  /// Empty for no profiles.
  [[nodiscard]] std::string profiles() const {
    return profile && profile_dir.empty() ? "profiles" : profile_dir;
  }
  [[nodiscard]] std::optional<ShardChoice> shard_choice() const;
  /// Those of all shards.
  [[nodiscard]] std::vector<Case> plan(const std::function<Device()>& best_device) const;
};

/// A `run` as it was asked for.
struct RunRequest {
  const RunFlags& flags;
  const Invocation& invocation;
  Recipe recipe;               ///< Repeats it whole, into any store.
  std::optional<Run> resumed;  ///< As it is stored.
};

int run_here(const RunRequest& request);
int run_on_slurm(const RunRequest& request);

}  // namespace torchgauge::cli
