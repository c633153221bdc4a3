#include "server/client.hpp"

#include <httplib.h>
#include <re2/re2.h>

#include <csignal>

#include "harness/base/system.hpp"
#include "harness/base/text.hpp"

namespace torchgauge::server {
namespace {

/// The library's own leaves `+` and `%` as they are, and is not public in all its versions.
std::string escaped(std::string_view text) {
  std::string out;
  for (const unsigned char c : text)
    out += std::isalnum(c) != 0 ? std::string(1, static_cast<char>(c)) : fmt::format("%{:02X}", c);
  return out;
}

std::string cause_in(const httplib::Response& reply) {
  const Json body = Json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  if (body.contains("error") && body["error"].is_string()) return body["error"];
  if (const std::string place = reply.get_header_value("Location"); !place.empty())
    return fmt::format("it has moved to {}", place.substr(0, place.find("/api/v1/")));
  return fmt::format("HTTP status {}", reply.status);
}

bool may_pass(int status) { return status >= 500 || status == 408 || status == 429; }

}  // namespace

Client::Client(const std::string& url, std::optional<std::string> token, int retries)
    : token_(std::move(token)), retries_(retries) {
  if (!RE2::FullMatch(url,
                      R"((https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?)(/[^?#\s]*?)??/*)",
                      &origin_, &base_path_))
    throw InputError("\"{}\" is not a server's URL, such as http://host:8484 or https://host/gauge",
                     url);
}

Json Client::get(const std::string& route, const std::map<std::string, std::string>& parameters,
                 const std::string& tail) const {
  std::string target = route + escaped(tail);
  for (char mark = '?'; const auto& [name, value] : parameters)
    target += fmt::format("{}{}={}", std::exchange(mark, '&'), name, escaped(value));
  return call(target, nullptr);
}

Json Client::post(const std::string& route, const std::string& body) const {
  return call(route, &body);
}

Json Client::call(const std::string& target, const std::string* body) const {
  constexpr Seconds kLongestPause{30};
  std::signal(SIGPIPE, SIG_IGN);
  const std::string url = origin_ + base_path_;
  const std::string path = base_path_ + "/api/v1/" + target;
  httplib::Client http(origin_);
  http.set_connection_timeout(10);
  http.set_read_timeout(120);
  http.set_write_timeout(120);
  const auto send = [&] {
    if (token_ && body != nullptr) http.set_bearer_token_auth(*token_);
    httplib::Result reply =
        body == nullptr ? http.Get(path) : http.Post(path, *body, "application/json");
    // A read shows the token only to a server that asks for it.
    if (!token_ || body != nullptr || !reply || reply->status != 401) return reply;
    http.set_bearer_token_auth(*token_);
    return http.Get(path);
  };
  Seconds pause{0.5};
  for (int attempt = 0;; ++attempt, pause = std::min(2 * pause, kLongestPause)) {
    const httplib::Result reply = send();
    if (reply && reply->status == 200)
      return parse_json(reply->body, url + ": is no torchgauge server; its reply");
    if (reply && !may_pass(reply->status)) {
      throw InputError(
          "{}: {}{}", url, cause_in(*reply),
          reply->status == 401 ? "; set TORCHGAUGE_TOKEN, or name a --token-file" : "");
    }
    const std::string cause =
        reply ? cause_in(*reply) : fmt::format("no answer ({})", httplib::to_string(reply.error()));
    if (attempt == retries_) throw EnvironmentError("{}: {}", url, cause);
    std::cerr << printable(fmt::format("{}: {}; trying again in {} s", url, cause, pause.count()))
              << "\n";
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace torchgauge::server
