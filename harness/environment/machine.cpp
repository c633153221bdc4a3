#include "harness/environment/machine.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <fstream>

#include "harness/base/digest.hpp"
#include "harness/base/files.hpp"
#include "harness/base/system.hpp"

namespace torchgauge {
namespace {

/// x86 and Arm name their fields differently, and a field that is absent is empty.
std::string cpu_field(std::string_view name) {
  return proc_field("/proc/cpuinfo", name).value_or("");
}

}  // namespace

Machine describe_machine() {
  utsname system{};
  uname(&system);
  Machine machine{.cpu = cpu_field("model name"),
                  .cores = std::ssize(allowed_cores()),
                  .memory_bytes = static_cast<std::int64_t>(
                      proc_bytes("/proc/meminfo", "MemTotal").value_or(0)),
                  .os = fmt::format("{} {}", system.sysname, system.release)};
  if (machine.cpu.empty())
    machine.cpu = fmt::format("{} {} {}", system.machine, cpu_field("CPU implementer"),
                              cpu_field("CPU part"));
  // Clouds give many processors one name, so the family and model numbers count too.
  machine.name = fmt::format(
      "{}-{}c-{:.8}", system.machine, machine.cores,
      digest(fmt::format("{} {} {}", machine.cpu, cpu_field("cpu family"), cpu_field("model"))));
  return machine;
}

std::vector<fs::path> control_groups(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // The controllers are named only in the first version of cgroups.
    const std::vector<std::string> parts = split(line, ':');
    if (parts.size() != 3 ||
        (!parts[1].empty() && std::ranges::count(split(parts[1], ','), controller) == 0))
      continue;
    for (fs::path group = fs::path(parts[2]).relative_path();; group = group.parent_path()) {
      folders.push_back(fs::path("/sys/fs/cgroup") / parts[1] / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

double usable_memory_bytes() {
  auto bytes = static_cast<double>(describe_machine().memory_bytes);
  for (const fs::path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (double limit = 0; std::ifstream(group / name) >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::optional<Device> installed_gpu(std::optional<Device> torch_kind,
                                    const std::filesystem::path& root) {
  // A container that was given no card has no such files, and nor has a host with no driver.
  std::error_code absent;
  if (std::filesystem::exists(root / "dev/nvidiactl", absent)) return Device::kCuda;
  // A laptop with AMD's built-in graphics has this too, and gets pip's CUDA build like any other.
  if (torch_kind != Device::kCuda && std::filesystem::exists(root / "dev/kfd", absent))
    return Device::kRocm;
  for (const auto& card :
       std::filesystem::directory_iterator(root / "sys/bus/pci/devices", absent)) {
    std::string vendor;
    std::string kind;
    std::ifstream(card.path() / "vendor") >> vendor;
    std::ifstream(card.path() / "class") >> kind;
    if (vendor == "0x10de" && kind.starts_with("0x03")) return Device::kCuda;
    // AMD's Instinct cards.
    if (vendor == "0x1002" && (kind.starts_with("0x0380") || kind.starts_with("0x12")))
      return Device::kRocm;
  }
  return std::nullopt;
}

std::string cpu_features() { return cpu_field("flags") + cpu_field("Features"); }

}  // namespace torchgauge
