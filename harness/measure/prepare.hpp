#pragma once

#include "harness/compile/packages.hpp"
#include "harness/measure/plan.hpp"

// The steps before the first launch. Each throws the cause of a failure.

namespace torchgauge {

/// What all the backends of a workload load.
struct SharedLoad {
  protocol::Load load;
  bool untied = false;  ///< The config tied the head, but the checkpoint has one of its own.
  bool lacks_head = false;
};

/// Finds the model, converts its weights if need be, and makes the inputs, with `folder` for files.
SharedLoad prepare_model(ModelLibrary& models, const Case& workload, const fs::path& folder);

struct Preparation {
  LaunchPlan launch;
  std::optional<CompiledCase> compiled;
  bool cold = false;
};

/// Completes a plan that has the shared load, and compiles what is compiled ahead of time. It may
/// also compile for the `upcoming` cases.
Preparation prepare_backend(PackageCache& packages, LaunchPlan launch,
                            std::span<const Case> upcoming, const fs::path& folder,
                            TimeLimit& limit);

/// All that decides what a prepared backend executes.
Json program_of(const LaunchPlan& launch, Toolchains& toolchains);

}  // namespace torchgauge
