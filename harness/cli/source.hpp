#pragma once

#include "harness/base/secrets.hpp"
#include "harness/cli/common.hpp"
#include "server/client.hpp"

namespace torchgauge::cli {

/// From TORCHGAUGE_TOKEN or a file, and never from the command line, which other users can read.
struct TokenFlag {
  const char* variable = kServerTokenVariable;
  std::string file;

  void declare(CLI::App& app);
  [[nodiscard]] std::optional<std::string> read() const;
};

/// Where a command finds its runs: in a store, or on a server.
struct Source {
  std::string db;
  std::string url;
  TokenFlag token;
  int retries = 3;

  void declare(CLI::App& app);
  [[nodiscard]] bool is_server() const { return !url.empty(); }
  [[nodiscard]] server::Client client() const;
  /// The flag that names it, for a command that is suggested.
  [[nodiscard]] std::string flag() const;

  /// The run with this id, or the newest of this branch or commit. With no name, the newest of all.
  [[nodiscard]] Run load_run(const std::string& name) const;
};

/// For an option that goes to `load_run`.
inline constexpr const char* kRunHelp =
    "A run's id, or a branch or commit for its newest finished run; the latest by default";

/// The `limit` that leaves nothing out.
inline constexpr const char* kWholeList = "1000000000";

/// Prints a server's reply, or a like document from a store: its `report`, or as JSON all else.
void print_reply(const std::string& format, Json reply);

}  // namespace torchgauge::cli
