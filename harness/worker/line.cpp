#include "harness/worker/line.hpp"

#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {
namespace {

int reply_descriptor = STDOUT_FILENO;

}  // namespace

void open_line() {
  reply_descriptor = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

std::optional<std::string> next_request() {
  std::string line;
  return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
}

void send(const Json& message) { dprintf(reply_descriptor, "%s\n", dump_json(message).c_str()); }

std::optional<int> pause_request() {
  send({{"result", {{"paused", true}, {"core", sched_getcpu()}}}});
  const std::optional<std::string> request = next_request();
  if (!request) throw Error("the runner ended a request that was paused");
  return Json::parse(*request).get<protocol::Resume<protocol::TakeSample>>().core;
}

}  // namespace torchgauge::worker
