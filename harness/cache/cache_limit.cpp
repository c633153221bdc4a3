#include "harness/cache/cache_limit.hpp"

#include <algorithm>
#include <cmath>

#include "harness/cache/cache_hold.hpp"
#include "harness/process/failure.hpp"

namespace torchgauge {
namespace {

struct OpenScopes {
  int count = 0;
  std::vector<CacheHold> holds;
};

OpenScopes& open_scopes() {
  static OpenScopes scopes;
  return scopes;
}

std::optional<std::uintmax_t> chosen_limit() {
  constexpr const char* kVariable = "TORCHGAUGE_CACHE_SIZE";
  const std::optional<std::string> text = environment_variable(kVariable);
  return text ? std::optional(parse_size(kVariable, *text)) : std::nullopt;
}

}  // namespace

std::uintmax_t parse_size(std::string_view where, std::string_view text) {
  constexpr std::string_view kPrefixes = "kmgt";
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number(text.substr(0, digits));
  const std::string unit = lower_case(trim(text.substr(digits)));
  if (number == 0 && unit.empty()) return 0;
  const std::size_t prefix = unit.empty() ? std::string_view::npos : kPrefixes.find(unit.front());
  if (!number || prefix == std::string_view::npos ||
      (unit.size() > 1 && unit.substr(1) != "b" && unit.substr(1) != "ib"))
    throw InputError("{}: \"{}\" is not a size with its unit, such as 20G", where, text);
  constexpr double kEndless = 0x1p62;
  return static_cast<std::uintmax_t>(
      std::min(kEndless, std::ldexp(*number, 10 * static_cast<int>(prefix + 1))));
}

std::uintmax_t cache_limit(const fs::path& cache) {
  if (const auto chosen = chosen_limit()) return *chosen;
  constexpr std::uintmax_t kMost = std::uintmax_t{50} << 30;
  std::error_code unknown;
  fs::path present = cache;
  while (!fs::exists(present, unknown) && present.has_relative_path())
    present = present.parent_path();
  const std::uintmax_t disk = fs::space(present, unknown).capacity;
  // Some network file systems report no size.
  return unknown || disk == 0 ? kMost : std::min(kMost, disk / 4);
}

std::vector<CacheEntry> entries_past(std::uintmax_t limit, std::vector<CacheEntry> entries) {
  // One that is past the limit by itself goes once it is free, so it need push out no other.
  const auto can_stay = [&](const CacheEntry& entry) { return entry.bytes <= limit; };
  std::uintmax_t bytes = 0;
  for (const CacheEntry& entry : entries)
    bytes += entry.in_use && can_stay(entry) ? entry.bytes : 0;
  std::vector<CacheEntry> past;
  for (CacheEntry& entry : entries) {
    if (entry.in_use) continue;
    const bool is_candidate = can_stay(entry) && !entry.is_temporary();
    if (is_candidate) bytes += entry.bytes;
    if (!is_candidate || bytes > limit) past.push_back(std::move(entry));
  }
  return past;
}

void trim_cache() {
  const fs::path cache = cache_folder();
  // No case fails over an entry that is another user's, or on a disk that is read-only.
  for (const CacheEntry& entry : entries_past(cache_limit(cache), cache_entries(cache)))
    attempt([&] { remove_entry(entry); });
}

CacheScope::CacheScope() : held_before_(open_scopes().holds.size()) {
  chosen_limit();
  ++open_scopes().count;
}

CacheScope::~CacheScope() {
  OpenScopes& scopes = open_scopes();
  while (scopes.holds.size() > held_before_) scopes.holds.pop_back();
  try {
    if (--scopes.count == 0) trim_cache();
  } catch (const std::exception&) {
    return;  // There is no cache folder, as the work itself has reported.
  }
}

void CacheScope::keep(const fs::path& entry) { open_scopes().holds.emplace_back(entry); }

}  // namespace torchgauge
