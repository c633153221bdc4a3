#pragma once

#include <optional>

#include "harness/base/json.hpp"

// The worker's end of the protocol: standard input, and what standard output was at the start.

namespace torchgauge::worker {

/// From here on, whatever a library prints goes to the log, where it cannot be taken for a reply.
void open_line();
std::optional<std::string> next_request();
void send(const Json& message);

/// Replies that the request is paused, and waits to be told to resume. Returns the core to do so
/// on.
std::optional<int> pause_request();

}  // namespace torchgauge::worker
