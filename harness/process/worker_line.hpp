#pragma once

#include "harness/protocol/messages.hpp"

namespace torchgauge {

/// A line from a worker or a tool. One of these is set.
struct WorkerLine {
  std::optional<std::string> progress;
  std::optional<std::string> stage;
  std::optional<Json> result;
  std::optional<protocol::ErrorReply> error;
};

/// Nothing for a line that is none of the four.
std::optional<WorkerLine> parse_worker_line(std::string_view text);

template <typename Request>
Request::Reply read_reply(const Json& result) {
  typename Request::Reply reply;
  within(fmt::format("the reply to \"{}\" is malformed", Request::kOperation),
         [&] { result.get_to(reply); });
  return reply;
}

}  // namespace torchgauge
