#pragma once

#include <sys/types.h>

#include <map>
#include <string>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"

namespace torchgauge {

/// The kernel's running totals of the time that a worker got, and was kept from getting.
struct SchedulerTotals {
  struct Thread {
    Seconds ran{};
    Seconds waited{};  ///< Ready to run, with no core.
  };

  std::map<std::string, Thread> threads;  ///< By id, those of its children too.
  Seconds busy{};                         ///< Of the cores that it may use.
  Seconds stolen{};                       ///< From those, by the host of a virtual machine.
  Seconds throttled{};                    ///< By a control group's CPU quota.
  int suspensions = 0;                    ///< Of the runner.

  /// What a kernel does not tell stays 0.
  static SchedulerTotals read(pid_t worker);
};

}  // namespace torchgauge
