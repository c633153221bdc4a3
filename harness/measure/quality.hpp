#pragma once

#include "harness/measure/plan.hpp"
#include "harness/model_files/model_library.hpp"

namespace torchgauge {

/// What quantising did to a model, whichever backend runs it.
struct Quality {
  Quantization quantization;
  std::optional<double> kl_divergence;
  std::optional<double> top1_agreement;
};

/// `original` is the unquantised checkpoint.
Quality measure_quality(ModelLibrary& models, const LaunchPlan& plan, const std::string& original,
                        TimeLimit& limit);

}  // namespace torchgauge
