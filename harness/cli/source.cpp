#include "harness/cli/source.hpp"

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"
#include "harness/results/run_documents.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge::cli {

void TokenFlag::declare(CLI::App& app) {
  app.add_option("--token-file", file,
                 "Holds the server's token; by default it is TORCHGAUGE_TOKEN")
      ->type_name("FILE")
      ->envname(kServerTokenFileVariable);
}

std::optional<std::string> TokenFlag::read() const {
  const std::optional<std::string> text =
      file.empty() ? environment_variable(variable) : read_text(file, 4096);
  if (!text) return std::nullopt;
  const std::string_view token = trim(*text);
  // The HTTP library would decode a % in it.
  if (token.empty() ||
      !std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~' && c != '%'; })) {
    throw InputError("{}: a token is one word of ASCII with no %; `openssl rand -hex 24` makes one",
                     file.empty() ? variable : file);
  }
  remember_token(token);
  return std::string(token);
}

void Source::declare(CLI::App& app) {
  add_db_option(app, db);
  app.add_option("--server", url, "A `torchgauge serve` to ask, in the store's place")
      ->type_name("URL")
      ->check([](const std::string& given) { return given.empty() ? "has no URL" : ""; });
  token.declare(app);
}

server::Client Source::client() const {
  const std::optional<std::string> own = token.read();
  return {url, own ? own : TokenFlag{.variable = kReadTokenVariable}.read(), retries};
}

std::string Source::flag() const {
  return is_server() ? "--server " + shell_quote(url) : "--db " + shell_quote(db);
}

Run Source::load_run(const std::string& name) const {
  if (!is_server()) {
    Store store = Store::open(db);
    return RunNames(store).load(name);
  }
  const std::string id =
      client().get("results", {{"run", name}, {"limit", "0"}}).at("run").at("id");
  return read_run_document({.place = url, .value = client().get("runs/", {}, id)});
}

void print_reply(const std::string& format, Json reply) {
  const auto report = reply.at("report").get<Report>();
  reply.erase("report");
  print_report(format, report, reply);
}

}  // namespace torchgauge::cli
