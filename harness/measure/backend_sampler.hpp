#pragma once

#include "harness/environment/disturbance.hpp"
#include "harness/measure/launch.hpp"
#include "harness/measure/token_times.hpp"
#include "harness/operators/ranking.hpp"

namespace torchgauge {

/// What sampling found of one backend.
struct Timing {
  std::optional<CaseFailure> failure;
  WorkerReports reports;
  std::vector<Sample> samples;
  StepTimes steps;
  DisturbanceLog disturbances;
  int voided_samples = 0;
  // Where a launch has measured the memory too.
  Footprints footprints;
  std::optional<double> peak_host_bytes;
  std::optional<CaseFailure> memory_failure;
  std::map<int, LaunchTables> profiles;  ///< By launch, with the profiler's cost in them.
  protocol::KernelCode kernel_code;
  std::set<std::string> attention_kernels;     ///< That the profiles show.
  std::optional<std::string> profile_failure;  ///< It ends the profiles, and not the case.
};

/// Takes one backend's samples, launch after launch. Its worker is suspended between requests,
/// because idle OpenMP threads would spin on the cores that another backend is being timed on. A
/// failure ends the worker, and makes later calls do nothing.
class BackendSampler {
 public:
  /// One attempt at a sample.
  struct Attempt {
    Launch::Runs runs{.reply = {.paused = true}};
    Delays delays;
    std::optional<std::string> card_trouble;

    [[nodiscard]] bool is_done() const { return !runs.reply.paused; }
    [[nodiscard]] Disturbance disturbance() const {
      return card_trouble ? Disturbance{.share = 1, .cause = *card_trouble} : delays.largest();
    }
  };

  BackendSampler(const LaunchPlan& plan, TimeLimit& limit);

  /// Has what its workers are forked from start, beside those of the other backends.
  void get_ready(Workers& workers) const;
  void start(Workers& workers);
  void await_start();
  /// Loads the model too, in the launch of this number.
  void warm_up(Workers& workers, int number);
  /// After a launch's first sample. False if it had to warm up further, and that sample is void.
  bool confirm_warm_up();
  /// Goes on with an attempt until the worker pauses or is done. It starts on the request's core,
  /// and sets that to where it ended.
  void take_turn(protocol::TakeSample& request, Attempt& attempt);
  /// The best of so many attempts.
  void keep(Sample place, const Attempt& best, int attempts);
  /// Over all samples so far, since the machine may stall during any one.
  void check_clock();
  void capture();
  /// Comes last in a launch, since a profiler may slow the process for good, or end it.
  void profile(Sample place, std::optional<int> core);
  /// A whole launch that takes no sample.
  void capture_untimed(Workers& workers);
  void stop() { launch_.reset(); }

  void forget_launch(int number, bool was_disturbed);
  void spoil_launch(int number, const std::string& cause) {
    timing_.disturbances.spoil(number, cause);
  }
  /// Forgets all samples, and a failure that came of having no room on the device.
  void start_over();

  [[nodiscard]] const BackendPlan& plan() const { return plan_.backend; }
  [[nodiscard]] const Timing& timing() const { return timing_; }
  [[nodiscard]] bool is_alive() const { return !timing_.failure; }
  [[nodiscard]] bool is_short_of_time() const { return limit_.is_running_short(); }
  [[nodiscard]] bool found_no_room() const;
  /// While it is alive, between `warm_up` and `stop`.
  [[nodiscard]] const Launch& launch() const { return *launch_; }
  /// Whether its worker can pause between decode steps. A GPU's would have to be waited for.
  [[nodiscard]] bool can_pause() const;

 private:
  void while_awake(const std::function<void(Launch&)>& work);
  void load_for_ledger(Workers& workers);

  const LaunchPlan& plan_;
  TimeLimit& limit_;
  Timing timing_;
  std::unique_ptr<Launch> launch_;
  bool is_weighing_ = false;  ///< The peak of its memory was reset, and is read after a sample.
  Seconds sampled_{};         ///< By the worker's clock.
  Seconds waited_{};          ///< For the same samples, by the runner's.
};

}  // namespace torchgauge
