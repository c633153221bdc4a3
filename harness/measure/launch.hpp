#pragma once

#include <memory>

#include "harness/measure/side.hpp"
#include "harness/process/workers.hpp"
#include "harness/telemetry/card_watch.hpp"

namespace torchgauge {

/// One worker process of a side. It is suspended between requests, because its idle OpenMP threads
/// would otherwise spin on the cores that another side is being timed on. Each call is a step of
/// the side: a failure is noted there, ends the process, and makes later calls do nothing.
class Launch {
 public:
  Launch(Side& side, Workers& workers);

  void await_start();
  void load();
  /// In place of `load`: notes what the worker holds before it, after it, and in the first run.
  void load_for_ledger();
  void warm_up();
  /// Starts on `core`, and sets it to where the sample ended. One that is disturbed is taken again.
  /// `look_at_card` says what is disturbing the GPU, if anything is.
  void sample(int launch, int round, int iterations, std::optional<int>& core,
              const std::function<std::optional<std::string>()>& look_at_card);
  /// Over all samples so far, since the machine may stall during any one.
  void check_clock();
  void capture();
  /// For a worker whose runs chose different tokens, and that tells only their digests: captures
  /// further runs into `folder`, until each choice has come again or it is no use going on.
  void capture_untold_choices(const fs::path& folder);
  void measure_memory();
  /// Needs the card to itself, and the side's samples.
  void measure_energy(CardWatch& card);
  /// The last call. Its failure is only a warning.
  void profile(const fs::path& trace);

  [[nodiscard]] Side& side() const { return *side_; }
  /// The latency of the last warm-up run.
  [[nodiscard]] double warm_ms() const { return warm_ms_; }

 private:
  template <typename Step>
  void step(const Step& work);
  /// Runs again, and counts that in `voided`, while the worker compiles as it runs.
  protocol::TakeSample::Reply run(int iterations, int& voided,
                                  std::optional<int> core = std::nullopt,
                                  CompileWatch* watch = nullptr);
  protocol::Load::Reply request_load();
  TokenChoice& request_capture(const protocol::Capture& request);
  /// The run that compiles, for a backend that does so as it runs.
  double first_run();

  Side* side_;
  std::unique_ptr<Connection> worker_;
  double warm_ms_ = 0;
};

}  // namespace torchgauge
