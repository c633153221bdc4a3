#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/process/progress.hpp"

namespace torchgauge {

enum class Use : std::uint8_t { kWorking, kTiming };

/// A claim, against the machine's other runs, on the cores that this process may use and on some
/// GPUs. A GPU is had alone. The cores are too if they are timed, and are else shared with runs
/// that time none of them. A process has one turn at a time.
class Turn {
 public:
  /// Waits for it. The `gpus` are PCI addresses.
  Turn(const std::set<std::string>& gpus, Use cores, Progress& progress);

 private:
  void claim(const std::string& device, const std::vector<int>& units, bool alone,
             Progress& progress);

  std::vector<FileDescriptor> locks_;
};

}  // namespace torchgauge
