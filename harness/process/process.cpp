#include "harness/process/process.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>

#include "harness/base/error.hpp"
#include "harness/base/secrets.hpp"
#include "harness/base/text.hpp"
#include "harness/process/descendants.hpp"

namespace torchgauge {
namespace {

using namespace std::chrono_literals;

constexpr int kCannotExecute = 127;
constexpr std::size_t kMaxLineBytes = 32 << 20;

bool is_withheld(std::string_view name, const Command& command) {
  // Google Benchmark would take its variables as flags, and the samples are the runner's to shape.
  return name.starts_with("BENCHMARK_") || name == kServerTokenVariable ||
         name == kReadTokenVariable || name == kServerTokenFileVariable ||
         name == kWebhookVariable || (holds_hub_token(name) && !command.gets_hub_token);
}

std::vector<std::string> environment_of(const Command& command) {
  std::map<std::string, std::string> variables = environment_variables();
  std::erase_if(variables, [&](const auto& one) { return is_withheld(one.first, command); });
  for (const auto& [name, value] : command.environment) variables[name] = value;
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void look_after(pid_t child) {
  watch_child(child);
  // When memory runs out, the kernel should take a worker and spare the runner, which writes its
  // row.
  std::ofstream(fmt::format("/proc/{}/oom_score_adj", child)) << "1000";
}

}  // namespace

Process::Process(const Command& command) : log_(memfd_create("log", MFD_CLOEXEC)) {
  std::array<int, 2> ends{-1, -1};
  const bool connected =
      log_.get() >= 0 && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0;
  socket_ = FileDescriptor(ends[0]);
  const FileDescriptor childs_end(ends[1]);
  std::vector<std::string> arguments = command.arguments;
  std::vector<std::string> environment = environment_of(command);
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(environment);

  start_watchdog();
  const pid_t parent = getpid();
  if (connected) pid_ = fork();
  if (pid_ < 0)
    throw EnvironmentError("cannot start {}: {}", arguments.front(), last_system_error());
  if (pid_ == 0) {
    // A group of its own keeps Ctrl-C from it, and lets one signal reach the compilers it starts.
    setpgid(0, 0);
    mark_as_child(getpid());
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    std::signal(SIGPIPE, SIG_DFL);
    dup2(childs_end.get(), STDIN_FILENO);
    dup2(childs_end.get(), STDOUT_FILENO);
    dup2(log_.get(), STDERR_FILENO);
    execvpe(argv.front(), argv.data(), envp.data());
    perror(argv.front());
    _exit(kCannotExecute);
  }
  setpgid(pid_, pid_);
  look_after(pid_);
}

Process::Process(Process& parent, pid_t fork)
    : pid_(fork), socket_(std::move(parent.passed_[0])), log_(std::move(parent.passed_[1])) {
  siginfo_t info{};
  if (log_.get() < 0 ||
      waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0)
    throw EnvironmentError("cannot start a process: a worker's fork was not handed over");
  mark_as_child(pid_);
  look_after(pid_);
}

Process::~Process() {
  // The child is reaped only here, so its id cannot have passed to another process.
  kill_descendants(pid_);
  TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
}

void Process::write_line(const std::string& line) {
  outgoing_ += line + "\n";
  send_pending();
}

void Process::send_pending() {
  const ssize_t sent =
      send(socket_.get(), outgoing_.data(), outgoing_.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
  if (sent > 0) outgoing_.erase(0, static_cast<std::size_t>(sent));
}

bool Process::receive() {
  std::array<char, 1 << 16> block{};
  std::array<int, 2> descriptors{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
  iovec data{.iov_base = block.data(), .iov_len = block.size()};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
  const ssize_t size = recvmsg(socket_.get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (size <= 0) return false;
  incoming_.append(block.data(), static_cast<std::size_t>(size));
  if (const cmsghdr* passed = CMSG_FIRSTHDR(&message);
      passed != nullptr && passed->cmsg_len == CMSG_LEN(sizeof descriptors)) {
    std::memcpy(descriptors.data(), CMSG_DATA(passed), sizeof descriptors);
    passed_ = {FileDescriptor(descriptors[0]), FileDescriptor(descriptors[1])};
  }
  return true;
}

std::optional<std::string> Process::read_line(Seconds patience) {
  const Stopwatch waited;
  while (incoming_.find('\n') == std::string::npos) {
    if (incoming_.size() > kMaxLineBytes)
      throw Error("the worker wrote a line of more than {}", format_bytes(kMaxLineBytes));
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(patience - waited.elapsed());
    pollfd watch{.fd = socket_.get(),
                 .events = static_cast<short>(POLLIN | (outgoing_.empty() ? 0 : POLLOUT))};
    if (left < 0ms || poll(&watch, 1, static_cast<int>(left.count())) <= 0) return std::nullopt;
    if ((watch.revents & POLLOUT) != 0) send_pending();
    if (watch.revents == POLLOUT) continue;
    if (!receive()) {
      std::this_thread::sleep_for(1ms);  // It is on its way out.
      return std::nullopt;
    }
  }
  std::string line = incoming_.substr(0, incoming_.find('\n'));
  incoming_.erase(0, line.size() + 1);
  return line;
}

void Process::suspend() const {
  kill(-pid_, SIGSTOP);
  siginfo_t info{};
  TEMP_FAILURE_RETRY(waitid(P_PID, static_cast<id_t>(pid_), &info, WSTOPPED | WEXITED | WNOWAIT));
}

void Process::resume() const { kill(-pid_, SIGCONT); }

void Process::close(Seconds patience) {
  shutdown(socket_.get(), SHUT_WR);
  resume();
  for (const Stopwatch waited; !exit() && waited.elapsed() < patience;)
    std::this_thread::sleep_for(1ms);
}

std::optional<Process::Exit> Process::exit() const {
  siginfo_t info{};
  if (waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
      info.si_pid == 0)
    return std::nullopt;
  return info.si_code == CLD_EXITED ? Exit{.code = info.si_status} : Exit{.signal = info.si_status};
}

std::string Process::take_log() {
  std::string text(
      static_cast<std::size_t>(std::max<off_t>(0, lseek(log_.get(), 0, SEEK_END) - log_taken_)),
      '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, pread(log_.get(), text.data(), text.size(), log_taken_))));
  text.resize(text.rfind('\n') + 1);
  log_taken_ += std::ssize(text);
  return masked(text);
}

std::string Process::log_tail() const {
  constexpr std::size_t kTailBytes = 16 << 10;
  // More is masked than is kept, since the rest of a secret that was cut in two would not be known.
  std::string tail(2 * kTailBytes, '\0');
  const off_t start = std::max<off_t>(0, lseek(log_.get(), 0, SEEK_END) - std::ssize(tail));
  tail.resize(static_cast<std::size_t>(
      std::max<ssize_t>(0, pread(log_.get(), tail.data(), tail.size(), start))));
  tail = masked(tail);
  return tail.substr(tail.size() - std::min(tail.size(), kTailBytes));
}

}  // namespace torchgauge
