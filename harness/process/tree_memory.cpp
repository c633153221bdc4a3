#include "harness/process/tree_memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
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

bool has_a_held_thread(const fs::path& process) {
  std::error_code gone;
  for (fs::directory_iterator thread(process / "task", gone); thread != fs::end(thread);
       thread.increment(gone)) {
    if (proc_field(thread->path() / "status", "State").value_or("").starts_with('D')) return true;
  }
  return false;
}

/// Between `vfork` and `exec` a child reports its parent's memory as its own, and the kernel holds
/// the thread that started it. A fork can have the same sizes, but holds nobody. `kcmp` would tell
/// in one call, but Docker refuses it.
bool borrows_its_parents(const fs::path& process) {
  const fs::path status = process / "status";
  const fs::path parent = fs::path("/proc") / proc_field(status, "PPid").value_or("");
  const auto same = [&](std::string_view size) {
    return proc_field(status, size) == proc_field(parent / "status", size);
  };
  return same("VmSize") && same("RssFile") && has_a_held_thread(parent);
}

/// Whether it still runs the program that it was forked from.
bool is_a_fork(const fs::path& process) {
  constexpr std::int64_t kForkedWithNoExec = 0x40;
  constexpr std::size_t kFlags = 7;  // After the name, which may have spaces.
  std::string line;
  std::getline(std::ifstream(process / "stat"), line);
  const std::vector<std::string> fields = split(line.substr(line.rfind(')') + 1), ' ');
  return fields.size() > kFlags &&
         (parse_integer(fields[kFlags]).value_or(0) & kForkedWithNoExec) != 0;
}

/// Forks share pages. Dividing those among them takes a slow walk through their tables.
std::optional<double> share_of_anonymous(const fs::path& process, pid_t leader) {
  const std::string id = std::to_string(leader);
  // A worker would need what it shares with its fork server, which is outside the group.
  if (is_a_fork(process) && is_a_fork("/proc/" + id)) {
    if (process.filename() == id) return std::nullopt;
    if (proc_field(process / "status", "PPid") == id)
      return proc_bytes(process / "smaps_rollup", "Private_Dirty");
  }
  return proc_bytes(process / "smaps_rollup", "Pss_Anon");
}

}  // namespace

Footprint group_footprint(pid_t leader) {
  Footprint total;
  for (const auto& [program, processes] : members_of(leader)) {
    double libraries = 0;  // Processes of one program map the same.
    for (const fs::path& process : processes) {
      const fs::path status = process / "status";
      std::optional<double> anonymous =
          processes.size() > 1 ? share_of_anonymous(process, leader) : std::nullopt;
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

bool reset_high_water_mark(pid_t process) {
  return (std::ofstream(fmt::format("/proc/{}/clear_refs", process)) << "5" << std::flush).good();
}

std::optional<double> high_water_mark(pid_t process) {
  return proc_bytes(fmt::format("/proc/{}/status", process), "VmHWM");
}

}  // namespace torchgauge
