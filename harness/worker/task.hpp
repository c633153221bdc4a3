#pragma once

#include "harness/worker/token_loop.hpp"

namespace torchgauge::worker {

/// A mode's work, as harness/tasks/ declares it. Its constructor is part of loading.
class Task {
 public:
  explicit Task(TokenLoop& loop) : loop_(loop) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  /// Once, untimed, before the first run.
  virtual void setup() {}
  /// Untimed, before each run.
  virtual void reset() { loop_.rewind(); }
  virtual void run(PhaseClock& clock) = 0;
  /// Those of a run that kept them.
  virtual models::NamedTensors outputs() {
    return {{"logits", loop_.logits()}, {"tokens", loop_.tokens()}};
  }

 protected:
  [[nodiscard]] TokenLoop& loop() const { return loop_; }

 private:
  TokenLoop& loop_;
};

/// A task on a backend. Timing, checking and memory all go through `run`.
class LoadedTask {
 public:
  LoadedTask(const protocol::Load& request, at::Device device, std::unique_ptr<Backend> backend);

  struct Run {
    protocol::TakeSample::Reply times;
    at::Tensor tokens;
  };
  Run run(TokenLoop::Extras extras = {}, PhaseClock::Pause pause = {});

  [[nodiscard]] models::NamedTensors outputs() { return task_->outputs(); }
  [[nodiscard]] const TokenLoop& loop() const { return loop_; }
  /// Those of the runs so far, without the setup's.
  [[nodiscard]] Calls calls() const;

 private:
  TokenLoop loop_;
  std::unique_ptr<Task> task_;
  PhaseClock clock_;
  std::optional<Calls> setup_calls_;
};

}  // namespace torchgauge::worker
