// All that is HTTP: routes, limits, tokens, and errors as statuses.

#include "server/server.hpp"

#include <httplib.h>
#include <malloc.h>

#include <set>

#include "harness/base/files.hpp"
#include "harness/base/secrets.hpp"
#include "harness/results/run_json.hpp"
#include "server/pages.hpp"
#include "server/webhook.hpp"
#include "server/writes.hpp"

namespace torchgauge::server {
namespace {

using httplib::Request;
using httplib::Response;
using Handling = httplib::Server::HandlerResponse;

constexpr std::string_view kApi = "/api/v1/";

const std::map<std::string, Json (*)(const Query&, const View&)>& reading_routes() {
  static const std::map<std::string, Json (*)(const Query&, const View&)> routes{
      {"overview", show_overview}, {"runs", list_runs},          {"results", list_results},
      {"case", show_case},         {"compare", show_comparison}, {"series", list_series},
      {"history", show_history},   {"changes", list_changes},    {"explanation", show_explanation}};
  return routes;
}

const std::map<std::string, Json (*)(std::string_view, Library&)>& writing_routes() {
  static const std::map<std::string, Json (*)(std::string_view, Library&)> routes{
      {"runs", upload_runs},
      {"acceptances", accept_changes},
      {"withdrawals", withdraw_acceptances}};
  return routes;
}

void send_json(Response& response, int status, const Json& body) {
  response.status = status;
  response.set_content(masked_document(dump_json(body)), "application/json");
}

void send_error(Response& response, int status, const std::string& message) {
  send_json(response, status, {{"error", message}});
}

Privilege role_of(const Request& request, const Options& options) {
  return options.access.role_of(request.get_header_value("Authorization"));
}

void ask_for_a_token(Response& response) {
  response.set_header("WWW-Authenticate", "Bearer");
  send_error(response, 401, "the token is wrong, or is not given");
}

Json describe_server(const Request& request, const Options& options, const View& view) {
  std::set<std::string_view> branches;
  std::set<std::string_view> machines;
  for (const RunSummary* run : view.timeline.runs()) {
    branches.insert(run->info.branch);
    machines.insert(run->info.machine.name);
  }
  return {{"version", TORCHGAUGE_VERSION},
          {"writable", options.access.write_token.has_value()},
          {"may_write", role_of(request, options) == Privilege::kWriter},
          {"max_body_bytes", kMaxBodyBytes},
          {"runs", view.timeline.runs().size()},
          {"branches", branches},
          {"machines", machines}};
}

void add_reads(httplib::Server& http, const Options& options, Library& library) {
  const auto add = [&](const std::string& route,
                       const std::function<Json(const Request&, const View&)>& answer) {
    http.Get(
        std::string(kApi) + route, [&library, answer](const Request& request, Response& response) {
          library.read([&](const View& view) { send_json(response, 200, answer(request, view)); });
        });
  };
  for (const auto& route : reading_routes()) {
    add(route.first, [answer = route.second](const Request& request, const View& view) {
      return answer({{request.params.begin(), request.params.end()}}, view);
    });
  }
  add("server", [&](const Request& request, const View& view) {
    return describe_server(request, options, view);
  });
  add("metrics", [](const Request&, const View&) {
    return Json{{"metrics", kMetrics}, {"derived", std::array{kBaselineLatency}}};
  });
  http.Get(std::string(kApi) + "runs/([^]+)", [&](const Request& request, Response& response) {
    library.read([&](const View& view) {
      const std::optional<Run> run = view.store.find_run(request.matches[1]);
      if (!run) throw NotFound("no run \"{}\"", request.matches.str(1));
      response.set_content(masked_document(dump_run(*run)), "application/json");
    });
  });
}

/// Reads the body, however it is sent, and keeps it if `wanted`. False if it is over the limit.
bool take_body(const Request& request, const httplib::ContentReader& reader, bool wanted,
               std::string& body) {
  // A client that is cut off while it sends may never see the reply, so a little too much is read
  // and dropped.
  constexpr std::int64_t kMostToRead = 4 * kMaxBodyBytes;
  if (parse_number(request.get_header_value("Content-Length")) > kMostToRead) return false;
  std::size_t size = 0;
  const bool is_whole = reader([&](const char* data, std::size_t count) {
    size += count;
    if (wanted && size <= kMaxBodyBytes) body.append(data, count);
    return size <= kMostToRead;
  });
  if (!is_whole && wanted && size <= kMaxBodyBytes)
    throw BadRequest("the body did not arrive whole");
  return size <= kMaxBodyBytes;
}

void add_writes(httplib::Server& http, const Options& options, Library& library) {
  for (const auto& route : writing_routes()) {
    http.Post(std::string(kApi) + route.first, [&, answer = route.second](
                                                   const Request& request, Response& response,
                                                   const httplib::ContentReader& reader) {
      const Privilege role = role_of(request, options);
      std::string body;
      const bool fits = take_body(request, reader, role == Privilege::kWriter, body);
      if (!options.access.write_token) {
        send_error(response, 405,
                   "this server is read-only; start it with TORCHGAUGE_TOKEN or --token-file");
      } else if (role == Privilege::kReader) {
        send_error(response, 403, "this token can only read; use the server's TORCHGAUGE_TOKEN");
      } else if (role == Privilege::kStranger) {
        ask_for_a_token(response);
      } else if (!fits) {
        send_error(response, 413,
                   fmt::format("the body is larger than {}", format_bytes(kMaxBodyBytes)));
      } else {
        send_json(response, 200, answer(body, library));
        malloc_trim(0);
      }
    });
  }
}

void add_pages(httplib::Server& http) {
  const std::map<std::string, std::string> types{{".html", "text/html"},
                                                 {".js", "text/javascript"},
                                                 {".css", "text/css"},
                                                 {".json", "application/json"}};
  for (const Page& page : pages()) {
    const std::string type = types.at(fs::path(page.name).extension()) + "; charset=utf-8";
    const std::string folder(page.name == "openapi.json" ? kApi : "/");
    http.Get(page.name == "index.html" ? "/" : folder + std::string(page.name),
             [page, type](const Request&, Response& response) {
               response.set_content(page.content.data(), page.content.size(), type);
             });
  }
}

/// Runs before any body is read.
Handling admit(Request& request, Response& response, const Options& options) {
  if (const std::string host = request.get_header_value("Host"); !options.access.answers_to(host)) {
    send_error(
        response, 403,
        fmt::format(
            "this server does not answer to the name {0:.200}; start it with --allow-host {0:.200}",
            host));
    return Handling::Handled;
  }
  const std::string& base_path = options.base_path;
  if (!base_path.empty() && request.path == base_path) {
    // The pages' links are relative, and so need the slash.
    response.set_redirect(
        fs::path(base_path).filename().string() + "/" +
        request.target.substr(std::min(request.target.find('?'), request.target.size())));
    return Handling::Handled;
  }
  if (request.path.starts_with(base_path + "/")) request.path.erase(0, base_path.size());
  // The library would choose Brotli, at a level that takes seconds, and would read forms and
  // ranges.
  const bool takes_gzip =
      request.get_header_value("Accept-Encoding").find("gzip") != std::string::npos;
  request.headers.erase("Accept-Encoding");
  if (takes_gzip) request.set_header("Accept-Encoding", "gzip");
  request.headers.erase("Content-Type");
  request.ranges.clear();

  const bool is_write = request.method == "POST" && request.path.starts_with(kApi) &&
                        writing_routes().contains(request.path.substr(kApi.size()));
  // The pages themselves hold no results, and ask for the token.
  if (!is_write && request.path.starts_with(kApi) && options.access.reading_needs_a_token() &&
      role_of(request, options) == Privilege::kStranger) {
    ask_for_a_token(response);
    return Handling::Handled;
  }
  if (is_write || request.method == "GET" || request.method == "HEAD") return Handling::Unhandled;
  send_error(response, 405, "this route is read-only");
  return Handling::Handled;
}

void add_error_replies(httplib::Server& http, const fs::path& db) {
  http.set_exception_handler(
      [db](const Request&, Response& response, const std::exception_ptr& thrown) {
        const auto send = [&](int status, const std::exception& error) {
          std::string message = error.what();
          if (message.starts_with(db.string() + ":"))
            message.replace(0, db.string().size() + 1, "the store");
          send_error(response, status, message);
        };
        try {
          std::rethrow_exception(thrown);
        } catch (const BadRequest& error) {
          send(400, error);
        } catch (const NotFound& error) {
          send(404, error);
        } catch (const Conflict& error) {
          send(409, error);
        } catch (const std::exception& error) {
          std::cerr << "torchgauge: " + printable(error.what()) + "\n";
          send(500, error);
        }
      });
  http.set_error_handler([](const Request&, Response& response) {
    if (response.body.empty())
      send_error(response, response.status,
                 response.status == 404 ? "no such page" : "bad request");
  });
}

/// Returns the port.
int bind(httplib::Server& http, const Options& options) {
  const auto listener = std::make_shared<socket_t>();
  // The library's default, SO_REUSEPORT, would let a second server share the port and its requests.
  http.set_socket_options([listener](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    *listener = socket;
  });
  const int port = options.port == 0 ? http.bind_to_any_port(options.host) : options.port;
  if (port < 0 || (options.port != 0 && !http.bind_to_port(options.host, port)))
    throw EnvironmentError("cannot listen on {} port {}; choose another --port or --host",
                           options.host, options.port);
  listen(*listener, SOMAXCONN);  // The library's queue of 5 drops connections in a burst.
  return port;
}

}  // namespace

void serve(Options options, const std::function<void(const std::string&)>& on_listening) {
  constexpr std::size_t kThreads = 64;
  Access& access = options.access;
  access.on_loopback = is_loopback(options.host);
  if (access.on_loopback) access.hosts.push_back(options.host);
  mallopt(M_ARENA_MAX, 2);  // Or each thread would keep the memory of its largest reply.
  Library library(options.db);
  httplib::Server http;
  http.new_task_queue = [] { return new httplib::ThreadPool(kThreads); };
  // An idle connection would hold a thread, and a refused body would be read as the next request.
  http.set_keep_alive_max_count(1);
  http.set_tcp_nodelay(true);
  http.set_read_timeout(30);
  http.set_write_timeout(30);
  http.set_default_headers({{"Content-Security-Policy",
                             "default-src 'self'; img-src 'self' data:; object-src 'none'; "
                             "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
                            {"X-Content-Type-Options", "nosniff"},
                            {"Referrer-Policy", "no-referrer"},
                            {"Cache-Control", "no-cache"}});
  http.set_pre_routing_handler([&](const Request& request, Response& response) {
    return admit(const_cast<Request&>(request), response, options);
  });
  add_reads(http, options, library);
  add_writes(http, options, library);
  add_pages(http);
  add_error_replies(http, options.db);

  const int port = bind(http, options);
  // Made now, since readers that met a half-made store would race to finish it.
  if (access.reading_needs_a_token() && !access.read_token && !access.write_token) {
    throw InputError(
        "on {}, others can reach the results' logs, paths and prompts; set TORCHGAUGE_READ_TOKEN, "
        "or pass --public",
        options.host);
  }
  if (access.write_token) library.write([](Store&) {});
  library.read([](const View&) {});  // Also refuses a file that is no store.
  std::optional<Webhook> webhook;
  if (options.webhook) webhook.emplace(*options.webhook, options.webhook_branches, library);
  const std::string& host = options.host;
  on_listening(fmt::format("http://{}:{}{}/",
                           host.find(':') == std::string::npos ? host : "[" + host + "]", port,
                           options.base_path));
  if (!http.listen_after_bind())
    throw EnvironmentError("the server stopped: {}", last_system_error());
}

}  // namespace torchgauge::server
