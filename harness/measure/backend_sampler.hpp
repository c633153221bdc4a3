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
  /// Says what is disturbing the GPU, if anything is.
  using CardLook = std::function<std::optional<std::string>()>;

  BackendSampler(const LaunchPlan& plan, TimeLimit& limit);

  void start(Workers& workers);
  void await_start();
  /// Loads the model too. Returns the latency of the last warm-up run.
  std::optional<double> warm_up();
  /// Starts on `core`, and sets it to where the sample ended. One that is disturbed is taken again.
  void take(Sample place, std::optional<int>& core, const CardLook& look_at_card);
  /// Over all samples so far, since the machine may stall during any one.
  void check_clock();
  void capture();
  /// Comes last in a launch, since a profiler may slow the process for good, or end it.
  void profile(Sample place, std::optional<int> core);
  /// A whole launch that takes no sample.
  void capture_untimed(Workers& workers);
  void stop() { launch_.reset(); }

  void forget_launch(int number);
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

 private:
  void while_awake(const std::function<void(Launch&)>& work);

  const LaunchPlan& plan_;
  TimeLimit& limit_;
  Timing timing_;
  std::unique_ptr<Launch> launch_;
  Seconds sampled_{};  ///< By the worker's clock.
  Seconds waited_{};   ///< For the same samples, by the runner's.
};

}  // namespace torchgauge
