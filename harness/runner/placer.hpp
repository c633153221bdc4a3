#pragma once

#include "harness/runner/eager_support.hpp"
#include "harness/runner/hardware.hpp"
#include "harness/runner/model_sources.hpp"

namespace torchgauge {

/// Fills in what a suite leaves to this machine and to the models, which completes each series.
class Placer {
 public:
  Placer(const Installation& installation, Workers& workers, Hardware& hardware,
         ModelSources& sources, EagerSupport& eager);

  /// Sets the threads, the device's model, a text prompt's length, and what stands in for `eager`
  /// where it declines the model. A device or an extra that is not here is an EnvironmentError.
  void place(std::vector<Case>& cases);
  /// The last two of those alone, which need no device.
  void fit_to_model(Case& spec);
  /// The last of those alone, and only for models whose config needs no download.
  void fit_backends_offline(std::vector<Case>& cases);

 private:
  void fit_backend(Case& spec);
  std::string device_name(const Case& spec);
  void require_extras(const Case& spec) const;

  const Installation& installation_;
  Workers& workers_;
  Hardware& hardware_;
  ModelSources& sources_;
  EagerSupport& eager_;
  std::string cpu_;
};

}  // namespace torchgauge
