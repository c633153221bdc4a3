#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/environment/scheduler.hpp"

// What other work did to a measurement. docs/measuring.md gives the rules.

namespace torchgauge {

struct Disturbance {
  double share = 0;   ///< Of the measured time, what was lost. 1 where nobody can tell.
  std::string cause;  ///< As it ends "it was disturbed: ...".
};

/// What kept a worker from its work, in one stretch of time or in the sum of several.
struct Delays {
  int stretches = 0;
  Seconds elapsed{};
  Seconds throttled{};
  Seconds waited{};
  Seconds stolen{};
  Seconds busy{};
  bool was_suspended = false;

  void add(const SchedulerTotals& before, const SchedulerTotals& after, Seconds length);

  /// Runs `work`, which waits for the worker, and adds what delayed it.
  template <typename Work>
  void add_during(pid_t worker, const Work& work) {
    const SchedulerTotals before = SchedulerTotals::read(worker);
    const Stopwatch clock;
    work();
    const Seconds length = clock.elapsed();
    add(before, SchedulerTotals::read(worker), length);
  }

  [[nodiscard]] Disturbance largest() const;
};

/// Those of the samples that one side has kept.
class DisturbanceLog {
 public:
  DisturbanceLog() = default;
  /// A share up to `limit` is no disturbance.
  explicit DisturbanceLog(double limit) : limit_(limit) {}

  /// Whether to take a sample again, whose `attempts` have lasted for `spent`, and at best had
  /// `least`.
  [[nodiscard]] bool is_worth_retaking(const Disturbance& least, int attempts, Seconds spent) const;
  void keep(int launch, Disturbance disturbance, int attempts);
  /// For a cause that is known only of a whole launch.
  void spoil(int launch, const std::string& cause);
  /// Forgets that launch's samples, which are taken again.
  void retake(int launch);
  /// The same for samples that were not disturbed.
  void forget(int launch) { kept_.erase(launch); }
  /// For a cause that no sample can escape.
  void spoil_all(std::string cause) { lasting_cause_ = std::move(cause); }
  void start_over() { kept_.clear(); }

  /// Null unless the result is disturbed. As a time is, its share is the mean over the launches of
  /// each one's median.
  [[nodiscard]] std::optional<std::string> cause() const;
  [[nodiscard]] int retaken() const { return retaken_; }
  [[nodiscard]] bool tolerates(const Disturbance& disturbance) const {
    return disturbance.share <= limit_;
  }

 private:
  double limit_ = 1;
  std::map<int, std::vector<Disturbance>> kept_;
  std::optional<std::string> lasting_cause_;
  int retaken_ = 0;
  int disturbed_in_a_row_ = 0;
};

}  // namespace torchgauge
