#pragma once

#include <optional>
#include <vector>

#include "harness/accuracy/logits.hpp"
#include "harness/runner/client.hpp"
#include "harness/runner/packages.hpp"

namespace torchgauge {

/// One backend's part in a workload, with all that has been learnt of it so far.
struct Side {
  Case spec;
  bool has_row = true;  ///< False for a baseline that the suite does not list.
  TimeLimit limit;
  protocol::Load load;
  fs::path capture;

  std::optional<CaseFailure> failure;  ///< Once set, the side takes no further step.
  std::optional<CompiledCase> compiled;
  std::optional<std::string> token_digest;
  std::vector<Sample> samples;
  std::vector<double> load_s;
  protocol::MeasureMemory::Reply memory;
  Judgement judgement;

  [[nodiscard]] bool is_baseline() const { return spec.series.backend == spec.series.baseline; }

  /// Takes a step, unless the side has failed.
  template <typename Step>
  void step(const Step& work) {
    if (!failure) failure = attempt(work);
  }
};

}  // namespace torchgauge
