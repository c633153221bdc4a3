#pragma once

#include <memory>

#include "harness/process/compile_watch.hpp"
#include "harness/process/failure.hpp"
#include "harness/process/process.hpp"
#include "harness/process/worker_line.hpp"
#include "harness/protocol/tools.hpp"

namespace torchgauge {

/// The time that a case may keep the runner waiting, over all its processes.
struct TimeLimit {
  Seconds allowed{};
  Seconds used{};

  /// Samples that are not required must not bring a healthy case to its time-out.
  [[nodiscard]] bool is_running_short() const { return used > allowed / 3; }
};

/// A worker or a Python tool, as the runner sees it. An error, a death and a silence past the time
/// limit are all thrown as a CaseFailure.
class Worker {
 public:
  Worker() = default;
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  virtual ~Worker() = default;

  /// A `watch` is kept looking meanwhile, and is told of each stage.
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
    return read_reply<Request>(wait_for_result(limit, watch));
  }

  /// From the last request to its result, by the runner's clock.
  [[nodiscard]] virtual Seconds last_wait() const = 0;
  /// That of its process, and of its process group.
  [[nodiscard]] virtual pid_t id() const = 0;
  virtual void suspend() = 0;
  virtual void resume() = 0;
  /// A copy of this worker, which is logged as `command` says. Null if it cannot make one.
  virtual std::unique_ptr<Worker> fork(const Command& command, TimeLimit& limit) = 0;

 private:
  virtual void send(std::string_view operation, Json request) = 0;
  virtual Json wait_for_result(TimeLimit& limit, CompileWatch* watch) = 0;
};

}  // namespace torchgauge
