#pragma once

#include <string>

#include "harness/process/compile_watch.hpp"
#include "harness/process/failure.hpp"
#include "harness/process/process.hpp"
#include "harness/process/progress.hpp"
#include "harness/process/worker_line.hpp"
#include "harness/protocol/tools.hpp"

namespace torchgauge {

/// The time that a case may keep the runner waiting, over all its processes.
struct TimeLimit {
  Seconds allowed{};
  Seconds used{};
};

/// The runner's side of the conversation with a worker or a Python tool. An error, a death and a
/// silence past the time limit are all thrown as a CaseFailure.
class Connection {
 public:
  Connection(const Command& command, Progress& progress);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  /// A `watch` is kept looking meanwhile, and hears of each stage.
  template <typename Request>
  Request::Reply call(const Request& request, TimeLimit& limit, CompileWatch* watch = nullptr) {
    post(request);
    return await<Request>(limit, watch);
  }

  /// `post` and `await` let the runner do other work between them.
  template <typename Request>
  void post(const Request& request) {
    send(Request::kOperation, request);
  }

  template <typename Request>
  Request::Reply await(TimeLimit& limit, CompileWatch* watch = nullptr) {
    uncharged_ = {};
    suspensions_ = count_suspensions();
    while (true) {
      if (auto reply = poll<Request>(limit, watch)) return *std::move(reply);
    }
  }

  /// Waits only a moment, so that several children can be awaited in turn.
  template <typename Request>
  std::optional<typename Request::Reply> poll(TimeLimit& limit, CompileWatch* watch) {
    const std::optional<Json> reply = receive(limit, watch);
    if (!reply) return std::nullopt;
    return std::make_optional(read_reply<Request>(*reply));
  }

  [[nodiscard]] const Process& process() const { return process_; }

 private:
  void send(std::string_view operation, Json request);
  /// The result, if the line is one.
  std::optional<Json> take(const std::string& text, CompileWatch* watch);
  std::optional<Json> receive(TimeLimit& limit, CompileWatch* watch);
  /// The wait since the last call, without any time for which the runner was suspended.
  Seconds take_wait();
  [[nodiscard]] CaseFailure death(const Process::Exit& exit) const;

  std::optional<std::string> oom_kills_before_;
  Process process_;
  Progress& progress_;
  Stopwatch uncharged_;                    ///< The wait that no time limit has been told of yet.
  int suspensions_ = count_suspensions();  ///< As that wait began.
  std::string pending_;                    ///< The operation that awaits its reply.
};

}  // namespace torchgauge
