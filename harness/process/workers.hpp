#pragma once

#include <list>
#include <memory>

#include "harness/process/connection.hpp"

namespace torchgauge {

/// Starts workers and tools. Loading libtorch is most of a launch, so they can be started ahead of
/// need. A Python worker is forked from a fork server, which has imported torch and loads no model.
class Workers {
 public:
  using Start = std::function<std::unique_ptr<Worker>(const Command&)>;

  explicit Workers(Start start) : start_(std::move(start)) {}
  /// As child processes.
  explicit Workers(Progress& progress)
      : start_([&progress](const Command& command) {
          return std::make_unique<Connection>(command, progress);
        }) {}

  /// Has `count` of them starting, side by side.
  void start(const Command& command, std::ptrdiff_t count);

  /// One that has never loaded a model. It may still be starting.
  std::unique_ptr<Worker> take(const Command& command, TimeLimit& limit);

  /// For a request that leaves nothing behind in the process, which is kept for the next.
  template <typename Request>
  Request::Reply ask(const Command& command, const Request& request, TimeLimit& limit) {
    std::unique_ptr<Worker> worker = take(command, limit);
    const auto keep = [&] { spare_.push_front({.command = command, .worker = std::move(worker)}); };
    try {
      auto reply = worker->call(request, limit);
      keep();
      return reply;
    } catch (const CaseFailure& failure) {
      if (failure.status == Status::kModelFailToLoad) keep();  // No fault of the process.
      throw;
    }
  }

  /// Ends the spare processes, which must not be starting up beside a measurement.
  void dismiss_spares();
  /// Ends the fork servers too, so that later workers import their code afresh.
  void dismiss_all();

 private:
  struct Spare {
    Command command;
    std::unique_ptr<Worker> worker;
  };

  struct ForkServer {
    Command command;
    std::unique_ptr<Worker> worker;  ///< Null once it is known that it cannot fork.
    bool has_started = false;
  };

  /// The one for these arguments and this environment, which is moved to the front.
  ForkServer& server_for(const Command& command);
  std::unique_ptr<Worker> fork(const Command& command, TimeLimit& limit);

  Start start_;
  std::list<ForkServer> servers_;
  std::list<Spare> spare_;
};

}  // namespace torchgauge
