#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace torchgauge::server {

enum class Privilege : std::uint8_t { kStranger, kReader, kWriter };

/// Who may read and write. docs/dashboard.md has the rules.
struct Access {
  std::optional<std::string> write_token;  ///< Without one, nothing can be written.
  std::optional<std::string> read_token;
  bool is_public = false;
  std::vector<std::string> hosts;  ///< Names that it answers to, beside the local ones.
  bool on_loopback = true;

  /// Of whoever sent this Authorization header.
  [[nodiscard]] Privilege role_of(std::string_view authorization) const;
  [[nodiscard]] bool reading_needs_a_token() const {
    return !is_public && (!on_loopback || read_token);
  }
  /// A web page elsewhere can have its own name resolve to the loopback address, and so read what
  /// is served there. The Host header gives it away.
  [[nodiscard]] bool answers_to(const std::string& host_header) const;
};

/// Whether every address that a name or a numeric address stands for is a loopback address.
bool is_loopback(const std::string& host);

}  // namespace torchgauge::server
