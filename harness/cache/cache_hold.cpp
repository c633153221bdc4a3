#include "harness/cache/cache_hold.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "harness/base/digest.hpp"
#include "harness/base/error.hpp"

namespace torchgauge {
namespace {

fs::path lock_file_of(const fs::path& entry) {
  return entry.parent_path().parent_path() / "holds.lock";
}

/// Locks of this kind belong to a descriptor, so this process's own holds count like any other.
struct flock byte_of(const fs::path& entry, short type) {
  const std::string key = entry.filename().string().substr(0, kKeyLength);
  struct flock range{};
  range.l_type = type;
  range.l_start = static_cast<off_t>(derive_seed(0, key) >> 2);
  range.l_len = 1;
  return range;
}

}  // namespace

CacheHold::CacheHold(const fs::path& entry) {
  const fs::path file = lock_file_of(entry);
  std::error_code read_only;
  fs::create_directories(file.parent_path(), read_only);
  lock_ = FileDescriptor(open(file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  struct flock range = byte_of(entry, F_RDLCK);
  TEMP_FAILURE_RETRY(fcntl(lock_.get(), F_OFD_SETLKW, &range));
  for (const fs::path& path : {entry, manifest_of(entry)})
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
}

std::optional<FileDescriptor> claim_for_removal(const fs::path& entry) {
  const fs::path file = lock_file_of(entry);
  FileDescriptor lock(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  struct flock range = byte_of(entry, F_WRLCK);
  if (lock.get() >= 0 && fcntl(lock.get(), F_OFD_SETLK, &range) == 0) return lock;
  if (lock.get() >= 0 && (errno == EAGAIN || errno == EACCES)) return std::nullopt;
  throw EnvironmentError("{}: cannot lock: {}", file.string(), last_system_error());
}

bool is_held(const fs::path& entry) {
  const FileDescriptor lock(open(lock_file_of(entry).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock range = byte_of(entry, F_WRLCK);
  return fcntl(lock.get(), F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

fs::path manifest_of(const fs::path& entry) { return fs::path(entry).concat(".json"); }

}  // namespace torchgauge
