#pragma once

#include "harness/history/gate.hpp"

// How a branch stands today. docs/dashboard.md has the rules.
namespace torchgauge {

/// A case whose last runs failed, or are missing, and were not expected to.
struct NewFailure {
  const Track* track = nullptr;
  const Outcome* first = nullptr;
  const Outcome* last = nullptr;
  const RunSummary* previous = nullptr;  ///< The run before the first, if there is one.
  int runs = 0;
};

/// A figure now, and at each of the overview's ticks.
struct Trend {
  int cases = 0;
  std::vector<std::optional<double>> values;
};

inline constexpr std::array kOverviewMetrics{kSpeedup, kCompileTime, kPeakHost, kPeakDevice};

struct Group {
  std::string backend;
  Device device = Device::kCpu;
  std::string baseline;
  Tally tally;
  int overdue = 0;  ///< Series that have stopped coming, and are in no figure.
  Trend pass_rate;
  std::array<Trend, kOverviewMetrics.size()> means;
};

struct MachineReport {
  std::string name;
  const RunSummary* last = nullptr;
  std::optional<double> usual_gap_s;
  bool silent = false;
};

struct Overview {
  Gate gate;
  std::vector<const RunSummary*> ticks;  ///< Oldest first, and ending in the newest run.
  std::vector<NewFailure> failures;      ///< The newest first.
  // Each has the largest first. The first two are all of the gate's.
  std::vector<const Change*> regressions;
  std::vector<const Change*> suspected;
  std::vector<const Change*> improvements;
  std::vector<Group> groups;
  std::vector<MachineReport> machines;  ///< The silent first.
};

inline constexpr int kOverviewDays = 30;

/// Over the `days` up to the branch's newest run. `now` is in seconds since 1970.
Overview overview_of(const Timeline& timeline, const Watcher& watcher, const Scope& scope,
                     double days, double now);

}  // namespace torchgauge
