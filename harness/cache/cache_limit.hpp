#pragma once

#include "harness/cache/cache_entries.hpp"

// Keeps the cache within its size.

namespace torchgauge {

/// Such as "20G", "1.5 TiB" or "0". `where` starts the message of an InputError.
std::uintmax_t parse_size(std::string_view where, std::string_view text);

/// $TORCHGAUGE_CACHE_SIZE, or else a quarter of the cache's disk, but at most 50 GiB.
std::uintmax_t cache_limit(const fs::path& cache);

/// What must go for the rest to fit, out of entries with the most recently used first: the least
/// recently used, and what killed runs have left. Never one that is in use.
std::vector<CacheEntry> entries_past(std::uintmax_t limit, std::vector<CacheEntry> entries);

/// Removes those of the user's cache, as far as it can. Call it before writing a large entry.
void trim_cache();

/// Keeps entries in the cache for a piece of work. Scopes nest, on one thread, and the outermost
/// trims the cache as it ends.
class CacheScope {
 public:
  /// Throws an InputError if the limit is no size.
  CacheScope();
  CacheScope(const CacheScope&) = delete;
  CacheScope& operator=(const CacheScope&) = delete;
  ~CacheScope();

  /// Holds the entry until the innermost scope ends, or with no scope until the process does.
  static void keep(const fs::path& entry);

 private:
  std::size_t held_before_;
};

}  // namespace torchgauge
