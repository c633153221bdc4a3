#pragma once

#include <exception>

namespace torchgauge {

/// No Error, so that nothing takes it for a failed case.
class Interrupted : public std::exception {
 public:
  explicit Interrupted(int signal) : signal_(signal) {}
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
  [[nodiscard]] int exit_code() const { return 128 + signal_; }

 private:
  int signal_;
};

/// From now on Ctrl-C, SIGTERM and SIGHUP unwind the stack at the next wait, which ends the
/// workers.
void catch_interrupts();

void throw_if_interrupted();

/// How often this process has been stopped and continued, as by Ctrl-Z and `fg`.
int count_suspensions();
/// For a stop that sends no signal, as when a container is paused.
void note_suspension();

}  // namespace torchgauge
