// `serve`, and `push`, which sends to it.

#include "harness/base/secrets.hpp"
#include "harness/base/system.hpp"
#include "harness/cli/source.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/merge_report.hpp"
#include "server/server.hpp"

namespace torchgauge::cli {
namespace {

std::string checked_base_path(const std::string& given) {
  std::string path;
  for (const std::string& part : split(given, '/')) path += part.empty() ? "" : "/" + part;
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '-' || c == '_' || c == '.';
  };
  if (!std::ranges::all_of(path, is_plain) || path == "/api")
    throw InputError("--base-path: \"{}\" is not a path such as /gauge", given);
  return path;
}

void choose_webhook(const std::optional<std::string>& flag, server::Options& options) {
  if (const auto url = flag ? flag : environment_variable(kWebhookVariable)) {
    options.webhook.emplace(*url, flag ? "--webhook" : kWebhookVariable);
  } else if (!options.webhook_branches.empty()) {
    throw InputError("--webhook-branch: there is no webhook; set {}, or give --webhook",
                     kWebhookVariable);
  }
}

}  // namespace

Action declare_serve(CLI::App& app) {
  struct Flags {
    std::string db;
    server::Options options;
    TokenFlag token;
    TokenFlag read_token{.variable = kReadTokenVariable};
    std::optional<std::string> webhook;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Serve the dashboard");
  add_db_option(app, flags->db);
  app.add_option("--host", flags->options.host, "The address to listen on")->capture_default_str();
  app.add_option("--port", flags->options.port, "0 takes any free port")
      ->check(CLI::Range(0, 65535))
      ->capture_default_str();
  app.add_option("--base-path", flags->options.base_path,
                 "A prefix that a reverse proxy leaves on the path")
      ->type_name("/PATH");
  flags->token.declare(app);
  CLI::Option* read_token =
      app.add_option("--read-token-file", flags->read_token.file,
                     "Holds a token that can only read; by default it is TORCHGAUGE_READ_TOKEN")
          ->type_name("FILE");
  app.add_flag("--public", flags->options.access.is_public,
               "Let anyone who can reach it read, with no token")
      ->excludes(read_token);
  add_repeated_option(app, "--allow-host", flags->options.access.hosts,
                      "A host name to answer to, beside the local ones; may be repeated")
      ->type_name("NAME");
  app.add_option_function<std::string>(
         "--webhook", [&given = flags->webhook](const std::string& url) { given = url; },
         "POST each confirmed regression and new failure here; by default TORCHGAUGE_WEBHOOK")
      ->type_name("URL");
  add_repeated_option(app, "--webhook-branch", flags->options.webhook_branches,
                      "A branch for the webhook to watch, in the trunk's place; may be repeated")
      ->type_name("NAME");

  return [flags](const Invocation& /*invocation*/) {
    server::Options& options = flags->options;
    options.db = flags->db;
    options.base_path = checked_base_path(options.base_path);
    choose_webhook(flags->webhook, options);
    server::Access& access = options.access;
    access.write_token = flags->token.read();
    access.read_token = flags->read_token.read();
    if (access.read_token && access.read_token == access.write_token)
      throw InputError(
          "the reader's token is also the writer's; `openssl rand -hex 24` makes another");
    server::serve(options, [&](const std::string& url) {
      print(fmt::format("Serving {}{}{} at {}\n", flags->db,
                        options.webhook ? " with a webhook" : "",
                        access.write_token ? ", and taking uploads," : "", url));
    });
    return kExitFine;
  };
}

Action declare_push(CLI::App& app) {
  struct Flags {
    std::string run;
    std::string run_id;
    Source from;
    Source to{.retries = 8};
    std::string format;
  };
  const auto flags = std::make_shared<Flags>();
  app.description("Send a stored run to a server");
  app.add_option("run", flags->run, kRunHelp)->type_name("RUN");
  app.add_option("--to", flags->to.url, "The server")->type_name("URL")->required();
  app.add_option("--run-id", flags->run_id, "Its id there; by default the same");
  app.add_option("--retries", flags->to.retries,
                 "If it is down or busy; the pauses double from 0.5 s to 30")
      ->check(CLI::Range(0, 1000))
      ->capture_default_str();
  flags->to.token.declare(app);
  add_db_option(app, flags->from.db);
  add_report_format_option(app, flags->format);

  return [flags](const Invocation& /*invocation*/) {
    const server::Client client = flags->to.client();
    Run run = flags->from.load_run(flags->run);
    if (!flags->run_id.empty()) run.info.id = flags->run_id;
    const std::string body = masked_document(dump_run(run));
    if (body.size() > server::kMaxBodyBytes) {
      throw InputError(
          "the run is {}, and a server takes {}; write it with `torchgauge report --format json`, "
          "and `import` it there",
          format_bytes(static_cast<double>(body.size())), format_bytes(server::kMaxBodyBytes));
    }
    const Json reply = client.post("runs", body);
    print_report(flags->format,
                 report_of(reply.at("runs").get<std::vector<Merged>>(), flags->to.url), reply);
    return kExitFine;
  };
}

}  // namespace torchgauge::cli
