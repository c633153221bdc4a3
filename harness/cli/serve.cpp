#include "harness/cli/common.hpp"
#include "server/server.hpp"

namespace torchgauge::cli {

Action declare_serve(CLI::App& app) {
  struct Flags {
    std::string db;
    std::string host = "127.0.0.1";
    int port = 8484;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Serve the dashboard");
  add_db_option(app, flags->db);
  app.add_option("--host", flags->host, "The address to listen on")->capture_default_str();
  app.add_option("--port", flags->port, "0 takes any free port")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();

  return [flags](const Invocation& /*invocation*/) {
    server::serve(flags->db, flags->host, flags->port, [&](const std::string& url) {
      print(fmt::format("Serving {} at {}\n", flags->db, url));
    });
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
