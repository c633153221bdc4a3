#include "harness/store/file_system.hpp"

#include <mntent.h>

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

using namespace std::string_view_literals;

/// Their byte-range locks hold across hosts, unless an option turns that off.
constexpr std::array kTypesWithLocks{
    "nfs"sv,  "nfs4"sv,     "cifs"sv,           "smb3"sv,           "lustre"sv,
    "gpfs"sv, "ceph"sv,     "wekafs"sv,         "gfs2"sv,           "ocfs2"sv,
    "9p"sv,   "virtiofs"sv, "fuse.glusterfs"sv, "fuse.ceph-fuse"sv, "panfs"sv};
constexpr std::array kOptionsWithoutLocks{"nolock"sv,     "local_lock=all"sv, "local_lock=posix"sv,
                                          "nobrl"sv,      "localflock"sv,     "noflock"sv,
                                          "localflocks"sv};
/// As they are usually set up, each host keeps its locks to itself.
constexpr std::array kTypesWithoutLocks{"afs"sv,         "beegfs"sv,        "fuse.sshfs"sv,
                                        "fuse.s3fs"sv,   "fuse.gcsfuse"sv,  "fuse.rclone"sv,
                                        "fuse.goofys"sv, "fuse.blobfuse2"sv};

FileSystem judge_mount(const std::string& type, std::string_view options) {
  if (std::ranges::count(kTypesWithoutLocks, type) > 0)
    return {.is_networked = true, .without_locks = type};
  if (std::ranges::count(kTypesWithLocks, type) == 0) return {};
  for (const std::string& option : split(options, ',')) {
    if (std::ranges::count(kOptionsWithoutLocks, option) > 0)
      return {.is_networked = true, .without_locks = type + ", mounted with " += option};
  }
  return {.is_networked = true};
}

}  // namespace

FileSystem file_system_of(const fs::path& file, const fs::path& mounts) {
  std::error_code reported_by_open;
  const fs::path real = fs::weakly_canonical(fs::absolute(file), reported_by_open);
  const std::unique_ptr<FILE, int (*)(FILE*)> table(setmntent(mounts.c_str(), "re"), endmntent);
  FileSystem found;
  std::size_t deepest = 0;
  std::vector<char> line(std::size_t{1} << 16);
  for (mntent mount{}; table && getmntent_r(table.get(), &mount, line.data(),
                                            static_cast<int>(line.size())) != nullptr;) {
    const fs::path point = mount.mnt_dir;
    // Of two mounts on one folder, the later hides the earlier.
    if (point.native().size() < deepest || std::ranges::mismatch(point, real).in1 != point.end())
      continue;
    deepest = point.native().size();
    found = judge_mount(mount.mnt_type, mount.mnt_opts);
  }
  return found;
}

}  // namespace torchgauge
