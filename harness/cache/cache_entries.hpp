#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/json.hpp"

namespace torchgauge {

/// $TORCHGAUGE_CACHE, or torchgauge's folder in the user's cache.
fs::path cache_folder();

/// A folder that is not here is neither listed nor bounded.
inline constexpr std::array kCacheFolders{"packages", "weights",      "workers", "configs",
                                          "limits",   "fingerprints", "scratch", "bisect"};

/// What is kept or removed as one: a key's files, or a temporary folder.
struct CacheEntry {
  std::string folder;  ///< One of kCacheFolders.
  std::string key;
  std::vector<fs::path> files;
  std::uintmax_t bytes = 0;
  std::chrono::system_clock::time_point used_at;
  bool in_use = false;  ///< By a running torchgauge.

  [[nodiscard]] bool is_temporary() const { return key.starts_with("tmp-"); }
  /// What its manifest says of it. Empty if that is absent or damaged.
  [[nodiscard]] Json about() const;
};

/// The most recently used first. A file that torchgauge would not have named so is left out.
std::vector<CacheEntry> cache_entries(const fs::path& cache);

/// Returns false, and removes nothing, if the entry has come into use.
bool remove_entry(const CacheEntry& entry);

}  // namespace torchgauge
