#include "harness/runner/fingerprint.hpp"

#include <algorithm>
#include <vector>

#include "harness/base/digest.hpp"
#include "harness/base/files.hpp"
#include "harness/runner/cache_hold.hpp"

namespace torchgauge {
namespace {

std::vector<std::string> list_files(const fs::path& folder) {
  std::vector<std::string> files;
  // A build from source links to its libraries and headers.
  for (fs::recursive_directory_iterator
           entry(folder, fs::directory_options::follow_directory_symlink),
       end;
       entry != end; ++entry) {
    if (entry->path().native().ends_with("/__pycache__")) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

}  // namespace

std::string folder_fingerprint(const fs::path& folder, const fs::path& memos) {
  const std::vector<std::string> files = list_files(folder);
  std::string stamps;
  for (const std::string& file : files) stamps += file_stamp(file) + "\n";
  const fs::path memo = memos / digest(folder.native());
  const CacheHold hold(memo);
  const std::string untouched = digest(stamps);
  if (fs::exists(memo)) {
    const MappedFile saved(memo);
    const std::string_view text(reinterpret_cast<const char*>(saved.bytes().data()),
                                saved.bytes().size());
    if (text.starts_with(untouched) && text.size() == 2 * untouched.size())
      return std::string(text.substr(untouched.size()));
  }

  std::string contents;
  for (const std::string& file : files)
    contents += file.substr(folder.native().size()) + digest(MappedFile(file).bytes());
  std::string fingerprint = digest(contents);
  // File times are coarse: one written just now could be written again, and keep its stamp.
  const auto settled = fs::file_time_type::clock::now() - std::chrono::seconds(2);
  if (std::ranges::all_of(
          files, [&](const std::string& file) { return fs::last_write_time(file) < settled; })) {
    write_atomically(memo, untouched + fingerprint);
  }
  return fingerprint;
}

}  // namespace torchgauge
