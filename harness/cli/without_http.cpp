// Takes the place of server/ in a build that has no dashboard.

#include "server/client.hpp"
#include "server/html_report.hpp"

namespace torchgauge::server {
namespace {

[[noreturn]] void refuse() {
  throw EnvironmentError("this needs a build with -DTORCHGAUGE_DASHBOARD=ON");
}

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static, performance-unnecessary-value-param)
Client::Client(const std::string&, std::optional<std::string>, int) { refuse(); }
Json Client::get(const std::string&, const std::map<std::string, std::string>&,
                 const std::string&) const {
  refuse();
}
Json Client::post(const std::string&, const std::string&) const { refuse(); }
// NOLINTEND(readability-convert-member-functions-to-static, performance-unnecessary-value-param)

std::string format_html(const Run&, std::size_t) { refuse(); }

}  // namespace torchgauge::server
