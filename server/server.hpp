#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "server/access.hpp"
#include "server/webhook_receiver.hpp"

namespace torchgauge::server {

inline constexpr std::size_t kMaxBodyBytes = 64 << 20;

struct Options {
  std::filesystem::path db;
  std::string host = "127.0.0.1";
  int port = 8484;
  std::string base_path;  ///< Such as "/gauge", for a proxy that does not strip it.
  Access access;
  std::optional<WebhookReceiver> webhook;
  std::vector<std::string> webhook_branches;  ///< With none, the trunk.
};

/// Serves the pages and the API until the process ends. `on_listening` gets the URL.
void serve(Options options, const std::function<void(const std::string&)>& on_listening);

}  // namespace torchgauge::server
