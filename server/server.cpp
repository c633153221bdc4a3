#include "server/server.hpp"

#include <httplib.h>

#include "harness/base/files.hpp"
#include "harness/formats/run_json.hpp"
#include "harness/store/store.hpp"
#include "server/pages.hpp"

namespace torchgauge::server {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::int64_t kMaxPageSize = 1000;

void send_json(Response& response, int status, const Json& body) {
  response.status = status;
  response.set_content(dump_json(body), "application/json");
}

void send_error(Response& response, int status, const std::string& message) {
  send_json(response, status, {{"error", message}});
}

std::optional<std::int64_t> count_parameter(const Request& request, const char* name,
                                            std::int64_t fallback) {
  const auto value =
      request.has_param(name) ? parse_integer(request.get_param_value(name)) : fallback;
  return value >= 0 ? value : std::nullopt;
}

void list_runs(const fs::path& db, const Request& request, Response& response) {
  const auto limit = count_parameter(request, "limit", 50);
  const auto offset = count_parameter(request, "offset", 0);
  if (!limit || !offset || *limit > kMaxPageSize) {
    send_error(
        response, 400,
        fmt::format("limit and offset are whole numbers, and limit is at most {}", kMaxPageSize));
    return;
  }
  Json body{{"runs", Json::array()}, {"total", 0}};
  if (fs::exists(db)) {
    Store store = Store::open(db);
    for (const RunSummary& run : store.list_runs(*limit, *offset))
      body["runs"].emplace_back(run.info)["summary"] = run.tally;
    body["total"] = store.count_runs();
  }
  send_json(response, 200, body);
}

void show_run(const fs::path& db, const std::string& id, Response& response) {
  const std::optional<Run> run = fs::exists(db) ? Store::open(db).find_run(id) : std::nullopt;
  if (run) {
    send_json(response, 200, *run);
  } else {
    send_error(response, 404, fmt::format("no run \"{}\"", id));
  }
}

void add_api(httplib::Server& http, const fs::path& db) {
  http.Get("/api/v1/metrics", [](const Request&, Response& response) {
    send_json(response, 200, {{"metrics", kMetrics}});
  });
  http.Get("/api/v1/runs",
           [db](const Request& request, Response& response) { list_runs(db, request, response); });
  http.Get("/api/v1/runs/(.+)", [db](const Request& request, Response& response) {
    show_run(db, request.matches[1], response);
  });
}

void add_pages(httplib::Server& http) {
  const std::map<std::string, std::string> types{
      {".html", "text/html"}, {".js", "text/javascript"}, {".css", "text/css"}};
  for (const Page& page : pages()) {
    const std::string type = types.at(fs::path(page.name).extension()) + "; charset=utf-8";
    http.Get(page.name == "index.html" ? "/" : fmt::format("/{}", page.name),
             [page, type](const Request&, Response& response) {
               response.set_content(page.content.data(), page.content.size(), type);
             });
  }
}

void add_error_replies(httplib::Server& http) {
  // Refused before any body is read, so that none can fill the memory.
  http.set_pre_routing_handler([](const Request& request, Response& response) {
    if (request.method == "GET" || request.method == "HEAD")
      return httplib::Server::HandlerResponse::Unhandled;
    send_error(response, 405, "this server is read-only");
    return httplib::Server::HandlerResponse::Handled;
  });
  http.set_exception_handler(
      [](const Request&, Response& response, const std::exception_ptr& thrown) {
        try {
          std::rethrow_exception(thrown);
        } catch (const std::exception& error) {
          send_error(response, 500, error.what());
        }
      });
  http.set_error_handler([](const Request&, Response& response) {
    if (response.body.empty())
      send_error(response, response.status,
                 response.status == 404 ? "no such page" : "bad request");
  });
}

}  // namespace

void serve(const fs::path& db, const std::string& host, int port,
           const std::function<void(const std::string&)>& on_listening) {
  if (fs::exists(db))
    Store::open(db);  // Refuses a file that is no store now, and not on each request.
  httplib::Server http;
  http.set_default_headers({{"Content-Security-Policy",
                             "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"},
                            {"X-Content-Type-Options", "nosniff"},
                            {"Cache-Control", "no-cache"}});
  // The library's default, SO_REUSEPORT, would let a second server share the port and its requests.
  http.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  add_api(http, db);
  add_pages(http);
  add_error_replies(http);

  const int bound = port == 0 ? http.bind_to_any_port(host) : port;
  if (bound < 0 || (port != 0 && !http.bind_to_port(host, port))) {
    throw EnvironmentError("cannot listen on {} port {}; choose another --port or --host", host,
                           port);
  }
  on_listening(fmt::format("http://{}:{}/",
                           host.find(':') == std::string::npos ? host : "[" + host + "]", bound));
  if (!http.listen_after_bind())
    throw EnvironmentError("the server stopped: {}", last_system_error());
}

}  // namespace torchgauge::server
