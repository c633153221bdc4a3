#pragma once

#include <optional>

#include "harness/base/files.hpp"

// An entry of the cache is named by a folder and a key's digest, which starts its files' names.
// Each has a byte of one lock file, so a lock outlives no process and leaves nothing behind.

namespace torchgauge {

/// The length of a key's digest.
inline constexpr std::size_t kKeyLength = 32;

/// While this lives, no torchgauge removes the entry, which need not exist yet. It also counts as a
/// use of the entry. A cache that cannot be written is used without either.
class CacheHold {
 public:
  explicit CacheHold(const fs::path& entry);

 private:
  FileDescriptor lock_;
};

/// The right to remove the entry, unless it is held. Whoever wants it meanwhile waits. A cache
/// that cannot be written is an EnvironmentError.
std::optional<FileDescriptor> claim_for_removal(const fs::path& entry);

bool is_held(const fs::path& entry);

/// The JSON file that describes an entry.
fs::path manifest_of(const fs::path& entry);

}  // namespace torchgauge
