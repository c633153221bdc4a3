#include "harness/base/dates.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr const char* kDigits = "0123456789";

/// Takes what `format` reads off the front of `rest`.
bool take(const char*& rest, const char* format, std::tm& parts) {
  std::tm read = parts;
  const char* end = strptime(rest, format, &read);
  if (end == nullptr) return false;
  parts = read;
  rest = end;
  return true;
}

}  // namespace

std::optional<std::string> utc_time(double seconds) {
  constexpr double kYear10000 = 253'402'300'800;
  if (seconds < 0 || seconds >= kYear10000) return std::nullopt;
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

std::optional<double> seconds_at(std::string_view text) {
  std::string line = lower_case(trim(text));
  std::ranges::replace(line, 'z', 'Z');
  const char* rest = line.c_str();
  std::tm parts{};
  if (!take(rest, "%Y-%m-%d", parts) && !take(rest, "%Y/%m/%d", parts)) return std::nullopt;
  if (take(rest, "t%H:%M", parts) || take(rest, " %H:%M", parts)) {
    if (take(rest, ":%S", parts) && *rest == '.') rest += 1 + std::strspn(rest + 1, kDigits);
    if (!take(rest, " %z", parts)) take(rest, " utc", parts);
  }
  const auto offset = parts.tm_gmtoff;
  const int day = parts.tm_mday;
  const std::time_t seconds = timegm(&parts);
  // The 30th of February has become a day in March.
  if (*rest != '\0' || parts.tm_mday != day) return std::nullopt;
  return static_cast<double>(seconds - offset);
}

std::optional<std::string> parse_time(std::string_view text) {
  return utc_time(seconds_at(text).value_or(-1));
}

std::optional<std::string> parse_time_or_day(std::string_view text) {
  std::optional<std::string> time = parse_time(text);
  if (time && text.find(':') == std::string_view::npos) time->erase(time->find('T'));
  return time;
}

std::optional<std::string> date_in(const std::string& path) {
  std::optional<std::string> found;
  for (std::size_t at = path.find("20"); at != std::string::npos; at = path.find("20", at + 1)) {
    const bool apart = path.find_first_of("-_./", at) == at + 4;
    const std::size_t length = std::min(path.find_first_not_of(kDigits, at), path.size()) - at;
    // Hours, minutes and seconds may follow, and other digits make it a number or a commit's hash.
    const std::size_t end = at + (apart ? 10 : length);
    const auto is_free = [&](std::size_t place) {
      return place >= path.size() ||
             std::strchr(apart ? kDigits : "0123456789abcdefABCDEF", path[place]) == nullptr;
    };
    if (!is_free(at - 1) || !is_free(end) ||
        (!apart && length != 8 && length != 12 && length != 14))
      continue;
    std::string digits = path.substr(at, apart ? 10 : 8);
    std::erase_if(digits, [](char c) { return std::ispunct(static_cast<unsigned char>(c)) != 0; });
    if (digits.size() != 8 || digits.find_first_not_of(kDigits) != std::string::npos) continue;
    if (const auto time = parse_time(digits.insert(6, "-").insert(4, "-"))) found = time;
  }
  return found;
}

}  // namespace torchgauge
