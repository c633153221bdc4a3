#pragma once

#include "harness/model_files/model_library.hpp"
#include "harness/planning/device_fit.hpp"
#include "harness/planning/profile.hpp"

namespace torchgauge {

/// Works out what cases would need, from their configs alone.
class Planner {
 public:
  /// With no profile, each case's device of this machine is measured. With no degrees, it doubles
  /// the devices up to a node's, and beyond while the case does not fit.
  Planner(ModelLibrary& models, std::optional<HardwareProfile> profile,
          std::vector<std::int64_t> degrees)
      : models_(models),
        python_(models.python()),
        profile_(std::move(profile)),
        degrees_(std::move(degrees)) {}

  /// A model that cannot be planned gives a forecast with its error.
  Forecast plan(Case spec);

 private:
  PlannedDevice device_of(Case spec);
  void fill(const Case& spec, Forecast& forecast);

  ModelLibrary& models_;
  PythonEnvironment& python_;
  std::optional<HardwareProfile> profile_;
  std::vector<std::int64_t> degrees_;
};

}  // namespace torchgauge
