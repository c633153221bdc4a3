#include "harness/process/descendants.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <fstream>
#include <random>
#include <set>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

// A mark is the soft limit on file locks, which Linux has not enforced since 2.4. A process group
// is left by `setsid`, and a variable is lost to `env -i` or travels on into a Slurm job, but a
// limit stays with exactly the descendants. Its high bits name the runner, and the rest the child.
constexpr auto kMarkLimit = RLIMIT_LOCKS;
constexpr rlim_t kPidLimit = rlim_t{1} << 22;

rlim_t first_mark() {
  static const rlim_t first = [] {
    std::random_device random;
    return kPidLimit *
           std::uniform_int_distribution<rlim_t>(rlim_t{1} << 39, rlim_t{1} << 40)(random);
  }();
  return first;
}

/// The entries of a folder of /proc that are numbers.
std::vector<int> numbers_in(const char* folder) {
  std::vector<int> numbers;
  std::error_code gone;
  for (fs::directory_iterator entry(folder, gone); entry != fs::end(entry); entry.increment(gone)) {
    if (const auto number = parse_integer(entry->path().filename().string()))
      numbers.push_back(static_cast<int>(*number));
  }
  return numbers;
}

/// Looks again until it finds no more, since one of them may fork meanwhile.
void kill_marked(rlim_t first, rlim_t last) {
  std::set<pid_t> killed;
  for (bool found = true; found;) {
    found = false;
    for (const pid_t pid : numbers_in("/proc")) {
      rlimit mark{};
      if (prlimit(pid, kMarkLimit, nullptr, &mark) != 0 || mark.rlim_cur < first ||
          mark.rlim_cur > last || !killed.insert(pid).second)
        continue;
      kill(pid, SIGKILL);
      found = true;
    }
  }
}

/// What ends the runner must spare the watchdog: a signal to its group, or `pkill torchgauge`. Nor
/// may the watchdog keep the runner's pipes open and its locks held.
void part_from_the_runner(int kept) {
  setsid();
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  prctl(PR_SET_NAME, "tg-watchdog");
  std::ifstream words("/proc/self/cmdline");
  std::fill_n(program_invocation_name, std::distance(std::istreambuf_iterator<char>(words), {}), 0);
  words.close();
  for (const int descriptor : numbers_in("/proc/self/fd")) {
    if (descriptor != kept) close(descriptor);
  }
}

/// A message is a child's id, negated once the child is dealt with. The kernel closes the line when
/// the runner dies.
[[noreturn]] void be_the_watchdog(int line) {
  part_from_the_runner(line);
  std::set<pid_t> children;
  for (pid_t child = 0; TEMP_FAILURE_RETRY(recv(line, &child, sizeof child, 0)) > 0;) {
    if (child > 0) children.insert(child);
    children.erase(-child);
  }
  // Groups serve where a sandbox refuses the mark.
  for (const pid_t child : children) kill(-child, SIGKILL);
  kill_marked(first_mark(), first_mark() + kPidLimit - 1);
  _exit(0);
}

int fork_watchdog() {
  first_mark();  // Drawn before any fork, so that all agree on it.
  std::array<int, 2> ends{-1, -1};
  const bool connected = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) == 0;
  const FileDescriptor its_end(ends[1]);
  const pid_t middle = connected ? fork() : -1;
  if (middle == 0) {
    // A second fork leaves the runner with no children but its workers.
    const pid_t watchdog = fork();
    if (watchdog == 0) be_the_watchdog(its_end.get());
    _exit(watchdog < 0 ? errno : 0);
  }
  int status = 0;
  if (middle > 0) TEMP_FAILURE_RETRY(waitpid(middle, &status, 0));
  if (middle > 0 && status == 0) return ends[0];
  if (middle > 0) errno = WEXITSTATUS(status);
  const FileDescriptor unused(ends[0]);
  throw EnvironmentError("cannot start a process: {}", last_system_error());
}

int watchdog_line = -1;

void tell_watchdog(pid_t message) {
  send(watchdog_line, &message, sizeof message, MSG_NOSIGNAL | MSG_DONTWAIT);
}

}  // namespace

void start_watchdog() { [[maybe_unused]] static const int once = watchdog_line = fork_watchdog(); }

void mark_as_child(pid_t child) {
  rlimit mark{};
  getrlimit(kMarkLimit, &mark);
  mark.rlim_cur = first_mark() + child;
  prlimit(child, kMarkLimit, &mark, nullptr);
}

Adoption::Adoption() { prctl(PR_SET_CHILD_SUBREAPER, 1); }

Adoption::~Adoption() { prctl(PR_SET_CHILD_SUBREAPER, 0); }

void watch_child(pid_t child) { tell_watchdog(child); }

void kill_descendants(pid_t child) {
  kill(-child, SIGKILL);
  kill_marked(first_mark() + child, first_mark() + child);
  tell_watchdog(-child);
}

}  // namespace torchgauge
