#include "harness/runner/interrupt.hpp"

#include <csignal>

namespace torchgauge {
namespace {

volatile std::sig_atomic_t received = 0;

}  // namespace

void catch_interrupts() {
  struct sigaction action{};
  action.sa_handler = [](int signal) { received = signal; };
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup, a hang-up is to be ignored.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
  // A reader that goes away, as `head` does, must not end the run.
  std::signal(SIGPIPE, SIG_IGN);
}

void throw_if_interrupted() {
  if (received != 0) throw Interrupted(received);
}

}  // namespace torchgauge
