#include "harness/runner/tree_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <map>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"

namespace torchgauge {
namespace {

/// Their folders in /proc, by the program that they run.
std::map<fs::path, std::vector<fs::path>> members_of(pid_t leader) {
  std::map<fs::path, std::vector<fs::path>> members;
  std::error_code gone;
  for (fs::directory_iterator entry("/proc", gone); entry != fs::end(entry);
       entry.increment(gone)) {
    const auto id = parse_integer(entry->path().filename().string());
    if (id && getpgid(static_cast<pid_t>(*id)) == leader)
      members[fs::read_symlink(entry->path() / "exe", gone)].push_back(entry->path());
  }
  return members;
}

/// Between `vfork` and `exec` a child reports its parent's memory as its own. A fork starts with
/// the same size too, but without the pages of files. `kcmp` would tell, but Docker refuses it.
bool borrows_its_parents(const fs::path& process) {
  const fs::path status = process / "status";
  const fs::path parent = fs::path("/proc") / proc_field(status, "PPid").value_or("") / "status";
  return proc_field(status, "VmSize") == proc_field(parent, "VmSize") &&
         proc_field(status, "RssFile") == proc_field(parent, "RssFile");
}

}  // namespace

Footprint group_footprint(pid_t leader) {
  Footprint total;
  for (const auto& [program, processes] : members_of(leader)) {
    double libraries = 0;  // Processes of one program map the same.
    for (const fs::path& process : processes) {
      const fs::path status = process / "status";
      // Forks share pages. Dividing those among them takes a slow walk through their tables.
      std::optional<double> anonymous =
          processes.size() > 1 ? proc_bytes(process / "smaps_rollup", "Pss_Anon") : std::nullopt;
      if (anonymous && borrows_its_parents(process)) continue;
      if (!anonymous) anonymous = proc_bytes(status, "RssAnon");
      if (!anonymous) continue;
      total.anonymous_bytes = total.anonymous_bytes.value_or(0) + *anonymous;
      libraries = std::max(libraries, proc_bytes(status, "RssFile").value_or(0) +
                                          proc_bytes(status, "RssShmem").value_or(0));
    }
    if (total.anonymous_bytes) total.file_bytes = total.file_bytes.value_or(0) + libraries;
  }
  return total;
}

std::optional<double> high_water_mark(pid_t process) {
  return proc_bytes(fmt::format("/proc/{}/status", process), "VmHWM");
}

}  // namespace torchgauge
