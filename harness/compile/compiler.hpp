#pragma once

#include "harness/environment/installation.hpp"
#include "harness/suite/case.hpp"

namespace torchgauge {

/// One graph of a case, with the request that compiles it.
struct GraphJob {
  std::string name;  ///< encoder, forward, step, prefill or decode.
  protocol::Compile request;
};

/// In the order that a worker takes them.
std::vector<GraphJob> graph_jobs(const Case& spec, const protocol::ModelFiles& model,
                                 const protocol::Dimensions& dimensions);

/// Whether the case's graphs are compiled with the weights in them.
bool compiles_with_weights(const Case& spec);

/// The environment that gives Inductor and Triton empty caches, in a folder that it makes.
std::map<std::string, std::string> empty_caches(const fs::path& folder);

struct CompiledGraph {
  protocol::Compile::Reply reply;
  CompileCost cost;
};

/// One graph on its way through the compile tool, in a process of its own.
class Compilation {
 public:
  /// With `cold`, Inductor's caches start empty beside the output.
  Compilation(const Installation& installation, const Case& spec, const protocol::Compile& request,
              bool cold, const std::optional<fs::path>& artifacts, Progress& progress,
              CompileWatch::StageEnded on_stage_end = {});

  /// Waits a moment. It must be called again soon, until it gives the result.
  std::optional<CompiledGraph> poll(TimeLimit& limit);

 private:
  Connection tool_;
  CompileWatch watch_;
};

}  // namespace torchgauge
