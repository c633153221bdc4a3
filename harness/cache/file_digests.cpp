#include "harness/cache/file_digests.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>
#include <set>
#include <vector>

#include "harness/base/digest.hpp"
#include "harness/cache/cache_hold.hpp"
#include "harness/process/failure.hpp"

namespace torchgauge {
namespace {

/// Read and not mapped, which would count as the runner's memory and turn a bad block into SIGBUS.
std::string digest_of_file(const fs::path& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::vector<std::byte> block(std::size_t{1} << 20);
  std::string digests;
  for (std::size_t filled = 0;;) {
    throw_if_interrupted();
    const ssize_t size =
        file.get() < 0
            ? -1
            : TEMP_FAILURE_RETRY(read(file.get(), &block[filled], block.size() - filled));
    if (size < 0) throw InputError("{}: cannot read: {}", path.string(), last_system_error());
    filled += size;
    if (size == 0 || filled == block.size())
      digests += digest(std::span(block).first(std::exchange(filled, 0)));
    if (size == 0) return digest(digests);
  }
}

/// File times are coarse: one that was written just now could be written again, and keep its stamp.
bool has_settled(const fs::path& file) {
  struct stat facts{};
  return stat(file.c_str(), &facts) == 0 && facts.st_ctime < std::time(nullptr) - 2;
}

}  // namespace

std::string remembered_digest(const fs::path& file, const fs::path& memos) {
  const fs::path memo = memos / digest(file.native());
  const CacheHold hold(memo);
  const bool settled = has_settled(file);
  const std::string stamp = digest(file_stamp(file));
  std::string saved;
  attempt([&] { saved = read_text(memo, 2 * kKeyLength); });
  if (saved.size() == 2 * kKeyLength && saved.starts_with(stamp)) return saved.substr(kKeyLength);
  std::string content = digest_of_file(file);
  if (settled) attempt([&] { write_atomically(memo, stamp + content); });
  return content;
}

void seal_into(const fs::path& file, const fs::path& finished, const Json& about) {
  write_atomically(manifest_of(file.parent_path()),
                   dump_json({{"about", about}, {"digest", digest_of_file(finished)}}));
  fs::create_directories(file.parent_path());
  fs::rename(finished, file);
}

bool is_intact(const fs::path& file) {
  static std::set<std::string> intact_stamps;
  const bool settled = has_settled(file);
  const std::string stamp = file_stamp(file);
  if (intact_stamps.contains(stamp)) return true;
  bool intact = false;
  attempt([&] {
    const Json manifest = read_json_object(manifest_of(file.parent_path()));
    intact = manifest.at("digest") == digest_of_file(file);
  });
  if (intact && settled) intact_stamps.insert(stamp);
  return intact;
}

}  // namespace torchgauge
