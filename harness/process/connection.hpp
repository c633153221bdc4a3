#pragma once

#include "harness/process/process.hpp"
#include "harness/process/progress.hpp"
#include "harness/process/worker.hpp"

namespace torchgauge {

/// A worker that is a child process.
class Connection final : public Worker {
 public:
  Connection(const Command& command, Progress& progress);
  Connection(Connection& parent, pid_t fork, const Command& command);
  ~Connection() override;

  /// Waits only a moment, so that several children can be awaited in turn.
  template <typename Request>
  std::optional<typename Request::Reply> poll(TimeLimit& limit, CompileWatch* watch) {
    const std::optional<Json> reply = receive(limit, watch);
    if (!reply) return std::nullopt;
    return std::make_optional(read_reply<Request>(*reply));
  }

  [[nodiscard]] Seconds last_wait() const override { return since_request_.elapsed(); }
  [[nodiscard]] pid_t id() const override { return process_.id(); }
  void suspend() override { process_.suspend(); }
  void resume() override { process_.resume(); }
  std::unique_ptr<Worker> fork(const Command& command, TimeLimit& limit) override;

 private:
  void send(std::string_view operation, Json request) override;
  Json wait_for_result(TimeLimit& limit, CompileWatch* watch) override;
  /// The result, if the line is one.
  std::optional<Json> take(const std::string& text, CompileWatch* watch);
  std::optional<Json> receive(TimeLimit& limit, CompileWatch* watch);
  void pass_on_log();
  /// The wait since the last call, without any time for which the runner was suspended.
  Seconds take_wait();
  [[nodiscard]] CaseFailure death(const Process::Exit& exit) const;

  std::optional<std::string> oom_kills_before_;
  Process process_;
  Progress& progress_;
  bool shows_log_;
  std::optional<std::string> log_file_;
  Stopwatch since_request_;
  Stopwatch uncharged_;                    ///< The wait that no time limit has been told of yet.
  int suspensions_ = count_suspensions();  ///< As that wait began.
  std::string pending_;                    ///< The operation that awaits its reply.
};

}  // namespace torchgauge
