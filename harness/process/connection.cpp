#include "harness/process/connection.hpp"

#include <csignal>
#include <cstring>
#include <fstream>
#include <utility>

#include "harness/process/descendants.hpp"
#include "harness/process/out_of_memory.hpp"

namespace torchgauge {
namespace {

constexpr Seconds kTick{0.25};
constexpr Seconds kWatchingTick{0.05};

/// The kernel tells nobody whom it killed for memory, but it counts them.
std::optional<std::string> oom_kills() { return proc_field("/proc/vmstat", "oom_kill"); }

Status status_of(protocol::ErrorKind kind) {
  if (kind == protocol::ErrorKind::kModel) return Status::kModelFailToLoad;
  if (kind == protocol::ErrorKind::kUnsupported) return Status::kSkipped;
  return kind == protocol::ErrorKind::kOutOfMemory ? Status::kOutOfMemory : Status::kFailToRun;
}

}  // namespace

Connection::Connection(const Command& command, Progress& progress)
    : oom_kills_before_(oom_kills()),
      process_(command),
      progress_(progress),
      shows_log_(command.shows_log),
      log_file_(command.log_file) {}

Connection::Connection(Connection& parent, pid_t fork, const Command& command)
    : oom_kills_before_(oom_kills()),
      process_(parent.process_, fork),
      progress_(parent.progress_),
      shows_log_(command.shows_log),
      log_file_(command.log_file) {}

std::unique_ptr<Worker> Connection::fork(const Command& command, TimeLimit& limit) {
  const Adoption adoption;
  const std::optional<int> process = call(protocol::Fork{}, limit).process;
  return process ? std::make_unique<Connection>(*this, *process, command) : nullptr;
}

Connection::~Connection() {
  // An idle worker is let go, so that it removes the package it unpacked. A busy one is killed.
  if (pending_.empty()) process_.close(Seconds(5));
  pass_on_log();
}

void Connection::pass_on_log() {
  if (!shows_log_ && !log_file_) return;
  const std::string lines = process_.take_log();
  if (lines.empty()) return;
  if (log_file_) std::ofstream(*log_file_, std::ios::app) << lines;
  if (shows_log_) progress_.relay(lines);
}

void Connection::send(std::string_view operation, Json request) {
  pending_ = operation;
  request["op"] = pending_;
  since_request_ = {};
  process_.write_line(dump_json(request));
}

Json Connection::wait_for_result(TimeLimit& limit, CompileWatch* watch) {
  uncharged_ = {};
  suspensions_ = count_suspensions();
  while (true) {
    if (std::optional<Json> result = receive(limit, watch)) return *std::move(result);
  }
}

std::optional<Json> Connection::take(const std::string& text, CompileWatch* watch) {
  std::optional<WorkerLine> line = parse_worker_line(text);
  if (!line) {
    throw CaseFailure(
        Status::kFailToRun,
        fmt::format("the answer to \"{}\" is not a reply: {:.200}", pending_, masked(text)),
        process_.log_tail());
  }
  if (line->progress) progress_.detail(*line->progress);
  if (line->stage && watch != nullptr) {
    watch->begin(*line->stage);
    progress_.detail(*line->stage);
  }
  if (line->result || line->error) pending_.clear();
  if (!line->error) return std::move(line->result);
  const std::string log = process_.log_tail();
  if (const auto words = out_of_memory_words(line->error->message, log))
    throw CaseFailure(Status::kOutOfMemory, *words, log);
  throw CaseFailure(status_of(line->error->kind), line->error->message, log);
}

Seconds Connection::take_wait() {
  constexpr Seconds kLongestTick{3};
  const Seconds wait = std::exchange(uncharged_, {}).elapsed();
  if (wait > kLongestTick) note_suspension();
  const int now = count_suspensions();
  return std::exchange(suspensions_, now) == now ? wait : std::min(wait, kTick);
}

std::optional<Json> Connection::receive(TimeLimit& limit, CompileWatch* watch) {
  throw_if_interrupted();
  // Asked before reading, so that a child's last words are not missed.
  const std::optional<Process::Exit> exit = process_.exit();
  const std::optional<std::string> line =
      process_.read_line(watch != nullptr ? kWatchingTick : kTick);
  if (watch != nullptr) watch->look();
  limit.used += take_wait();
  pass_on_log();
  if (!line && exit) {
    throw_if_interrupted();  // Slurm signals the workers too, and that is no failure of theirs.
    throw death(*exit);
  }
  if (limit.used > limit.allowed) {
    throw CaseFailure(
        Status::kTimeout,
        fmt::format("the case passed its limit of {:g} s during \"{}\"; --timeout raises it",
                    limit.allowed.count(), pending_),
        process_.log_tail());
  }
  if (line) return take(*line, watch);
  progress_.tick();
  return std::nullopt;
}

CaseFailure Connection::death(const Process::Exit& exit) const {
  const std::string log = process_.log_tail();
  if (exit.signal == SIGKILL && oom_kills() != oom_kills_before_) {
    return {Status::kOutOfMemory,
            fmt::format("the kernel killed the worker for lack of memory during \"{}\"", pending_),
            log};
  }
  const std::string how = exit.signal != 0 ? fmt::format("was killed by signal {} ({})",
                                                         exit.signal, strsignal(exit.signal))
                                           : fmt::format("exited with code {}", exit.code);
  const std::string last_words = split(trim(log), '\n').back();
  return {Status::kFailToRun,
          fmt::format("the worker {} during \"{}\"{}{}", how, pending_,
                      last_words.empty() ? "" : ": ", last_words),
          log};
}

}  // namespace torchgauge
