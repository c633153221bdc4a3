#pragma once

#include <algorithm>
#include <list>
#include <memory>

#include "harness/process/connection.hpp"

namespace torchgauge {

/// Starts workers and tools. Loading libtorch is most of a launch, so they can be started ahead of
/// need.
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
  void start(const Command& command, std::ptrdiff_t count) {
    while (std::ranges::count(spare_, command, &Spare::command) < count)
      spare_.push_back({.command = command, .worker = start_(command)});
  }

  /// One that has never loaded a model. It may still be starting.
  std::unique_ptr<Worker> take(const Command& command) {
    start(command, 1);
    const auto found = std::ranges::find(spare_, command, &Spare::command);
    std::unique_ptr<Worker> worker = std::move(found->worker);
    spare_.erase(found);
    return worker;
  }

  /// For a request that leaves nothing behind in the process, which is kept for the next.
  template <typename Request>
  Request::Reply ask(const Command& command, const Request& request, TimeLimit& limit) {
    std::unique_ptr<Worker> worker = take(command);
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
  void dismiss_spares() { spare_.clear(); }

 private:
  struct Spare {
    Command command;
    std::unique_ptr<Worker> worker;
  };

  Start start_;
  std::list<Spare> spare_;
};

}  // namespace torchgauge
