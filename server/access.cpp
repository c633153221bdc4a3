#include "server/access.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <algorithm>
#include <memory>

#include "harness/base/text.hpp"

namespace torchgauge::server {
namespace {

/// Takes as long wherever the two differ.
bool is_same_secret(std::string_view given, std::string_view secret) {
  unsigned difference = given.size() == secret.size() ? 0 : 1;
  for (std::size_t i = 0; i < given.size(); ++i)
    difference |= static_cast<unsigned char>(given[i] ^ secret[i % secret.size()]);
  return difference == 0;
}

bool is_loopback_address(const addrinfo& found) {
  if (found.ai_family == AF_INET6)
    return IN6_IS_ADDR_LOOPBACK(&reinterpret_cast<const sockaddr_in6*>(found.ai_addr)->sin6_addr);
  return ntohl(reinterpret_cast<const sockaddr_in*>(found.ai_addr)->sin_addr.s_addr) >>
             IN_CLASSA_NSHIFT ==
         IN_LOOPBACKNET;
}

bool resolves_to_loopback(const std::string& host, int flags) {
  const addrinfo wanted{.ai_flags = flags, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &wanted, &first) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, freeaddrinfo);
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    if (!is_loopback_address(*found)) return false;
  }
  return true;
}

/// In lower case, with no port, brackets or final dot.
std::string bare_host(const std::string& text) {
  std::string name = lower_case(text);
  if (name.starts_with('[')) return name.substr(1, name.find(']') - 1);
  if (std::ranges::count(name, ':') == 1) name.erase(name.find(':'));
  if (name.ends_with('.')) name.pop_back();
  return name;
}

}  // namespace

Privilege Access::role_of(std::string_view authorization) const {
  const auto is = [&](const std::optional<std::string>& token) {
    return token && is_same_secret(authorization, "Bearer " + *token);
  };
  if (is(write_token)) return Privilege::kWriter;
  return is(read_token) ? Privilege::kReader : Privilege::kStranger;
}

bool Access::answers_to(const std::string& host_header) const {
  // No browser leaves it out.
  if (host_header.empty() || (!on_loopback && hosts.empty())) return true;
  const std::string name = bare_host(host_header);
  // The name is never looked up, since its owner decides what it resolves to.
  return name == "localhost" || name.ends_with(".localhost") ||
         resolves_to_loopback(name, AI_NUMERICHOST) ||
         std::ranges::count(hosts, name, bare_host) > 0;
}

bool is_loopback(const std::string& host) { return resolves_to_loopback(host, 0); }

}  // namespace torchgauge::server
