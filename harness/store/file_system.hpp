#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace torchgauge {

/// What SQLite can rely on where a store lies.
struct FileSystem {
  /// Other hosts may open the same file, and share no memory with this one.
  bool is_networked = false;
  /// Set if its locks do not reach those hosts, as in "nfs, mounted with nolock".
  std::optional<std::string> without_locks;
};

/// That of a file, which need not exist yet. `mounts` is in the format of fstab.
FileSystem file_system_of(const std::filesystem::path& file,
                          const std::filesystem::path& mounts = "/proc/self/mounts");

}  // namespace torchgauge
