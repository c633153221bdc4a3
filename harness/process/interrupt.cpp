#include "harness/process/interrupt.hpp"

#include <csignal>

namespace torchgauge {
namespace {

volatile std::sig_atomic_t received = 0;
int suspensions = 0;

sigset_t only_continue() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGCONT);
  return signals;
}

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
  // Blocked, it still wakes the process and then stays pending, and no system call is cut short.
  const sigset_t signals = only_continue();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

void note_suspension() { ++suspensions; }

int count_suspensions() {
  const sigset_t signals = only_continue();
  const timespec at_once{};
  if (sigtimedwait(&signals, nullptr, &at_once) == SIGCONT) note_suspension();
  return suspensions;
}

void throw_if_interrupted() {
  if (received != 0) throw Interrupted(received);
}

}  // namespace torchgauge
