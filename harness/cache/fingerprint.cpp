#include "harness/cache/fingerprint.hpp"

#include <algorithm>
#include <vector>

#include "harness/base/digest.hpp"
#include "harness/base/files.hpp"
#include "harness/cache/cache_hold.hpp"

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
  return files;
}

}  // namespace

std::vector<fs::path> code_files(const fs::path& module) {
  if (!fs::is_directory(module)) return {module};
  std::vector<fs::path> files;
  for (fs::recursive_directory_iterator
           entry(module, fs::directory_options::skip_permission_denied),
       end;
       entry != end; ++entry) {
    const std::string_view path = entry->path().native();
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if ((name.ends_with(".py") || name.ends_with(".so")) && entry->is_regular_file()) {
      files.push_back(entry->path());
    } else if (name == "__pycache__" || name.find_first_of(".- ") != std::string_view::npos) {
      entry.disable_recursion_pending();  // No import can name it.
    }
  }
  return files;
}

std::string folder_fingerprint(const fs::path& folder, const fs::path& memos) {
  NamedFiles files;
  for (const std::string& file : list_files(folder))
    files.emplace(file.substr(folder.native().size()), file);
  return fingerprint_of(files, memos / digest(folder.native()));
}

std::string fingerprint_of(const NamedFiles& files, const fs::path& memo) {
  std::string stamps;
  for (const auto& [name, file] : files) stamps += name + file_stamp(file) + "\n";
  const CacheHold hold(memo);
  const std::string untouched = digest(stamps);
  if (fs::exists(memo)) {
    const MappedFile saved(memo);
    const std::string_view text = saved.text();
    if (text.starts_with(untouched) && text.size() == 2 * untouched.size())
      return std::string(text.substr(untouched.size()));
  }

  std::string contents;
  for (const auto& [name, file] : files) contents += name + digest(MappedFile(file).bytes());
  std::string fingerprint = digest(contents);
  // File times are coarse: one written just now could be written again, and keep its stamp.
  const auto settled = fs::file_time_type::clock::now() - std::chrono::seconds(2);
  if (std::ranges::all_of(
          files, [&](const auto& file) { return fs::last_write_time(file.second) < settled; })) {
    write_atomically(memo, untouched + fingerprint);
  }
  return fingerprint;
}

}  // namespace torchgauge
