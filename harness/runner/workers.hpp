#pragma once

#include <deque>
#include <memory>

#include "harness/runner/client.hpp"

namespace torchgauge {

/// Starts workers. Loading libtorch is most of a launch, so they can be started ahead of need.
class Workers {
 public:
  Workers(Command command, Progress& progress)
      : command_(std::move(command)), progress_(progress) {}

  /// Has `count` workers starting, side by side.
  void start(std::size_t count) {
    while (spare_.size() < count) spare_.push_back(std::make_unique<Client>(command_, progress_));
  }

  /// A worker that has never loaded a model. It may still be starting.
  std::unique_ptr<Client> take() {
    start(1);
    std::unique_ptr<Client> worker = std::move(spare_.front());
    spare_.pop_front();
    return worker;
  }

  /// For a request that leaves nothing behind in the worker, which is kept for the next launch.
  template <typename Request>
  Request::Reply ask(const Request& request, TimeLimit& limit) {
    std::unique_ptr<Client> worker = take();
    auto reply = worker->call(request, limit);
    spare_.push_front(std::move(worker));
    return reply;
  }

  /// Ends the spare workers, which must not be starting up beside a measurement.
  void dismiss_spares() { spare_.clear(); }

 private:
  Command command_;
  Progress& progress_;
  std::deque<std::unique_ptr<Client>> spare_;
};

}  // namespace torchgauge
