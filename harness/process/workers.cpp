#include "harness/process/workers.hpp"

#include <algorithm>

namespace torchgauge {

Workers::ForkServer& Workers::server_for(const Command& command) {
  // Each holds some 300 MB. Two sides, with a cold cache for each, need this many.
  constexpr std::size_t kMostServers = 4;
  const auto found = std::ranges::find_if(servers_, [&](const ForkServer& one) {
    return one.command.arguments == command.arguments &&
           one.command.environment == command.environment;
  });
  if (found != servers_.end()) {
    servers_.splice(servers_.begin(), servers_, found);
    return servers_.front();
  }
  if (servers_.size() == kMostServers) servers_.pop_back();
  std::unique_ptr<Worker> worker = start_(command);
  worker->post(protocol::Hello{});
  return servers_.emplace_front(ForkServer{.command = command, .worker = std::move(worker)});
}

std::unique_ptr<Worker> Workers::fork(const Command& command, TimeLimit& limit) {
  ForkServer& server = server_for(command);
  if (!server.worker) return start_(command);
  const bool was_idle = std::exchange(server.has_started, true);
  try {
    if (!was_idle) server.worker->await<protocol::Hello>(limit);
    std::unique_ptr<Worker> fork = server.worker->fork(command, limit);
    if (fork) return fork;
    if (server.command == command) return std::move(server.worker);
    server.worker.reset();
  } catch (const CaseFailure&) {
    servers_.pop_front();
    // What ended an idle server, such as an earlier case's want of memory, is not this one's fault.
    if (!was_idle) throw;
  }
  return start_(command);
}

void Workers::start(const Command& command, std::ptrdiff_t count) {
  if (command.forks && server_for(command).worker) return;
  while (std::ranges::count(spare_, command, &Spare::command) < count)
    spare_.push_back({.command = command, .worker = start_(command)});
}

std::unique_ptr<Worker> Workers::take(const Command& command, TimeLimit& limit) {
  const auto found = std::ranges::find(spare_, command, &Spare::command);
  if (found == spare_.end()) return command.forks ? fork(command, limit) : start_(command);
  std::unique_ptr<Worker> worker = std::move(found->worker);
  spare_.erase(found);
  return worker;
}

void Workers::dismiss_spares() {
  spare_.clear();
  servers_.remove_if([](const ForkServer& one) { return !one.has_started; });
}

void Workers::dismiss_all() {
  spare_.clear();
  servers_.clear();
}

}  // namespace torchgauge
