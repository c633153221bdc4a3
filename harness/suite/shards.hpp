#pragma once

#include <span>
#include <vector>

#include "harness/results/run.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

inline constexpr std::int64_t kMaxShards = 1000;

struct ShardChoice {
  std::int64_t index = 1;  ///< From 1.
  std::int64_t count = 1;
  bool as_pytorch = false;  ///< Split as PyTorch's harness does, by the models' sorted names.
};

/// Reads "I/N".
ShardChoice parse_shard(const std::string& text);

/// Keeps the shard's own cases, and returns what its run has to know of the others. The shards take
/// about equally long. A workload is never split, since its cases are sampled side by side.
Shards take_shard(std::vector<Case>& cases, const ShardChoice& choice);

/// Whether these are the cases that were split.
bool is_plan_of(const Shards& shards, const std::vector<Case>& cases);

/// Keeps the placed cases that have no result in the run. One that the run never planned is an
/// InputError.
void keep_unfinished(std::vector<Case>& cases, const Run& run);

}  // namespace torchgauge
