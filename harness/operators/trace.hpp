#pragma once

#include <set>
#include <string_view>

#include "harness/results/explanation.hpp"

namespace torchgauge {

struct TraceKind {
  bool on_gpu = false;
  /// A profile has only the first decode steps, and each stands for so many of a run's.
  double step_weight = 1;
  bool starts_with_steps = false;  ///< Otherwise they start at the first token.
};

struct TraceFindings {
  OperatorTable operators;  ///< The mean over the runs.
  std::set<std::string> attention_kernels;
};

/// Reads a worker's Chrome trace. Workers add these ranges to PyTorch's own:
///
///     torchgauge|mark|start, ttft or end
///     torchgauge|module|PATH
///     torchgauge|KIND|NAME|MODULE|OTHER MODULES|CODE ID    with paths below the enclosing module
///
/// On a GPU the times are those of the device's kernels, and no row has the host's.
TraceFindings read_trace(std::string_view trace, const TraceKind& kind);

}  // namespace torchgauge
