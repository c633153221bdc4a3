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
  explicit Workers(Progress& progress) : progress_(progress) {}

  /// Has `count` of them starting, side by side.
  void start(const Command& command, std::ptrdiff_t count) {
    while (std::ranges::count(spare_, command, &Spare::command) < count)
      spare_.push_back(
          {.command = command, .client = std::make_unique<Connection>(command, progress_)});
  }

  /// One that has never loaded a model. It may still be starting.
  std::unique_ptr<Connection> take(const Command& command) {
    start(command, 1);
    const auto found = std::ranges::find(spare_, command, &Spare::command);
    std::unique_ptr<Connection> worker = std::move(found->client);
    spare_.erase(found);
    return worker;
  }

  /// For a request that leaves nothing behind in the process, which is kept for the next.
  template <typename Request>
  Request::Reply ask(const Command& command, const Request& request, TimeLimit& limit) {
    std::unique_ptr<Connection> worker = take(command);
    const auto keep = [&] { spare_.push_front({.command = command, .client = std::move(worker)}); };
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
    std::unique_ptr<Connection> client;
  };

  Progress& progress_;
  std::list<Spare> spare_;
};

}  // namespace torchgauge
