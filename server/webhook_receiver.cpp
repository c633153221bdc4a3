#include "server/webhook_receiver.hpp"

#include <httplib.h>
#include <re2/re2.h>

#include "harness/base/error.hpp"
#include "harness/base/secrets.hpp"
#include "harness/base/text.hpp"

namespace torchgauge::server {
namespace {

/// A URL may be signed, and so must not be encoded again. The library has renamed this setting.
void send_path_as_it_is(auto& http) {
  if constexpr (requires { http.set_path_encode(false); }) {
    http.set_path_encode(false);
  } else {
    http.set_url_encode(false);
  }
}

}  // namespace

WebhookReceiver::WebhookReceiver(const std::string& url, std::string_view place) {
  constexpr std::int64_t kLastPort = 65'535;
  std::string port;
  if (!RE2::FullMatch(std::string(trim(url)),
                      R"((https?://(?:[\w.-]+|\[[\da-fA-F:]+\])(?::(\d{1,5}))?)([/?][!"$-~]*)?)",
                      &origin_, &port, &target_) ||
      parse_integer(port) > kLastPort) {
    throw InputError(
        "{}: is not a URL such as https://host/path; write it in ASCII, with no space, no user "
        "name and no #",
        place);
  }
  // Not the whole URL: a token is masked by its start, which here is that of other URLs too.
  remember_token(target_);
  if (!target_.starts_with('/')) target_.insert(0, "/");
}

void WebhookReceiver::post(const std::string& json) const {
  httplib::Client http(origin_);
  http.set_connection_timeout(10);
  http.set_read_timeout(30);
  http.set_write_timeout(30);
  send_path_as_it_is(http);
  httplib::Request request;
  request.method = "POST";
  request.path = target_;
  request.body = json;
  request.set_header("Content-Type", "application/json");
  // The reply's body is not read, since it may repeat the URL or never end.
  int status = 0;
  request.response_handler = [&status](const httplib::Response& response) {
    status = response.status;
    return false;
  };
  const httplib::Result reply = http.send(request);
  if (reply) status = reply->status;
  if (status == 0) {
    throw EnvironmentError("no answer ({}); check its URL, and that the receiver is up",
                           httplib::to_string(reply.error()));
  }
  if (status / 100 != 2)
    throw EnvironmentError("HTTP status {}; check its URL, and the receiver's log", status);
}

}  // namespace torchgauge::server
