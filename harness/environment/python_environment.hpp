#pragma once

#include "harness/environment/hardware.hpp"

namespace torchgauge {

/// One Python with its torch, and the devices that they see.
struct PythonEnvironment {
  PythonEnvironment(const PythonChoice& python, Workers& pool, Progress& reporter)
      : workers(pool), progress(reporter), installation(progress, python) {
    for (const char* part : kCacheFolders) TemporaryFolder::remove_abandoned(cache_folder() / part);
  }

  Workers& workers;
  Progress& progress;
  const Installation installation;
  const TemporaryFolder scratch{cache_folder() / "scratch"};
  Hardware hardware{installation, workers, progress};
};

}  // namespace torchgauge
