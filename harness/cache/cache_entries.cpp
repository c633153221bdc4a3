#include "harness/cache/cache_entries.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <map>

#include "harness/base/system.hpp"
#include "harness/cache/cache_hold.hpp"

namespace torchgauge {
namespace {

std::optional<std::string> key_in(const std::string& name) {
  if (name.starts_with("tmp-") && name.size() == std::string_view("tmp-XXXXXX").size()) return name;
  if ((name + ".").find_first_not_of("0123456789abcdef") != kKeyLength ||
      (name.size() > kKeyLength && name[kKeyLength] != '.'))
    return std::nullopt;
  return name.substr(0, kKeyLength);
}

/// What a link leads to is not the cache's. A run may be removing files meanwhile.
std::uintmax_t bytes_under(const fs::directory_entry& top) {
  std::error_code gone;
  const auto size_of = [&](const fs::directory_entry& file) {
    const std::uintmax_t size = file.is_symlink(gone) ? 0 : file.file_size(gone);
    return gone ? 0 : size;
  };
  if (top.is_symlink(gone) || !top.is_directory(gone)) return size_of(top);
  std::uintmax_t bytes = 0;
  for (fs::recursive_directory_iterator file(top, gone); file != fs::end(file);
       file.increment(gone))
    bytes += size_of(*file);
  return bytes;
}

fs::path place_of(const CacheEntry& entry) { return entry.files.front().parent_path() / entry.key; }

/// As TemporaryFolder locks it. One that is brand new may not be locked yet.
bool has_an_owner(const CacheEntry& temporary) {
  const bool is_new =
      temporary.used_at > std::chrono::system_clock::now() - std::chrono::minutes(1);
  const FileDescriptor folder(open(place_of(temporary).c_str(), O_RDONLY | O_CLOEXEC));
  return (is_new && temporary.bytes == 0) || flock(folder.get(), LOCK_SH | LOCK_NB) != 0;
}

void list_folder(const fs::path& folder, std::vector<CacheEntry>& entries) {
  std::map<std::string, CacheEntry> by_key;
  std::error_code gone;
  for (fs::directory_iterator file(folder, gone); file != fs::end(file); file.increment(gone)) {
    const std::optional<std::string> key = key_in(file->path().filename());
    if (!key) continue;
    CacheEntry& entry = by_key[*key];
    entry.files.push_back(file->path());
    entry.bytes += bytes_under(*file);
    if (const fs::file_time_type written = file->last_write_time(gone); !gone)
      entry.used_at = std::max(entry.used_at, std::chrono::file_clock::to_sys(written));
  }
  for (auto& [key, entry] : by_key) {
    entry.folder = folder.filename();
    entry.key = key;
    entry.in_use = entry.is_temporary() ? has_an_owner(entry) : is_held(folder / key);
    entries.push_back(std::move(entry));
  }
}

}  // namespace

fs::path cache_folder() {
  if (const auto own = environment_variable("TORCHGAUGE_CACHE")) return fs::absolute(*own);
  if (const auto shared = environment_variable("XDG_CACHE_HOME"))
    return fs::absolute(*shared) / "torchgauge";
  if (const auto home = environment_variable("HOME"))
    return fs::absolute(*home) / ".cache/torchgauge";
  throw EnvironmentError("HOME is not set; name a cache folder in TORCHGAUGE_CACHE");
}

Json CacheEntry::about() const {
  try {
    const Json found = read_json_object(manifest_of(place_of(*this))).value("about", Json());
    return found.is_object() ? found : Json::object();
  } catch (const InputError&) {
    return Json::object();
  }
}

std::vector<CacheEntry> cache_entries(const fs::path& cache) {
  std::vector<CacheEntry> entries;
  for (const char* folder : kCacheFolders) list_folder(cache / folder, entries);
  std::ranges::stable_sort(entries, std::greater(), &CacheEntry::used_at);
  return entries;
}

bool remove_entry(const CacheEntry& entry) {
  const std::optional<FileDescriptor> claim = claim_for_removal(place_of(entry));
  if (!claim || (entry.is_temporary() && has_an_owner(entry))) return false;
  for (const fs::path& file : entry.files) {
    std::error_code error;
    fs::remove_all(file, error);
    if (error) throw EnvironmentError("{}: cannot remove: {}", file.string(), error.message());
  }
  return true;
}

}  // namespace torchgauge
