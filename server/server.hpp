#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace torchgauge::server {

/// Serves the pages and the read-only API until the process ends. A store that does not exist yet
/// shows as empty. `on_listening` gets the URL.
void serve(const std::filesystem::path& db, const std::string& host, int port,
           const std::function<void(const std::string&)>& on_listening);

}  // namespace torchgauge::server
