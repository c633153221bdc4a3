#include <fstream>

#include "harness/base/files.hpp"
#include "harness/doctor/checks.hpp"

namespace torchgauge::doctor {
namespace {

/// The word of a file at `index`, or nothing if there is no such file or word.
std::string word_of(const fs::path& file, int index = 0) {
  std::ifstream words(file);
  std::string word;
  for (int i = 0; i <= index; ++i) {
    if (!(words >> word)) return "";
  }
  return word;
}

double number_of(const fs::path& file, int index = 0) {
  return parse_number(word_of(file, index)).value_or(0);
}

void check_clocks(const fs::path& cpus, Findings& findings) {
  const std::string governor = word_of(cpus / "cpu0/cpufreq/scaling_governor");
  if (!governor.empty() && governor != "performance") {
    findings.warning(fmt::format(
        "the CPU's governor is \"{}\", so its clock follows the load; as root, run cpupower "
        "frequency-set --governor performance",
        governor));
  }
  for (const auto& [file, on, off] :
       {std::tuple("intel_pstate/no_turbo", "0", "1"), std::tuple("cpufreq/boost", "1", "0")}) {
    if (word_of(cpus / file) != on) continue;
    findings.warning(
        fmt::format("the CPU boosts, so its clock follows its heat; as root, write {} to {}", off,
                    (cpus / file).string()));
  }
}

void check_neighbours(const fs::path& proc, std::int64_t cores, Findings& findings) {
  if (const double load = number_of(proc / "loadavg");
      load > std::max(0.5, 0.1 * static_cast<double>(cores))) {
    findings.warning(fmt::format(
        "the load average is {:g}, on {} cores; end the other work, or wait for it", load, cores));
  }
  // The first line is "cpu" and the ticks spent in each state, of which the eighth is stolen.
  constexpr int kStolen = 8;
  double ticks = 0;
  for (int state = 1; state <= kStolen; ++state) ticks += number_of(proc / "stat", state);
  if (const double stolen = number_of(proc / "stat", kStolen); stolen > ticks / 100) {
    findings.warning(fmt::format(
        "the hypervisor has given {:.0f}% of the CPU's time to others; use dedicated cores, or "
        "raise --max-time",
        100 * stolen / ticks));
  }
}

void check_allowances(const fs::path& root, std::int64_t cores, Findings& findings) {
  const fs::path quota = root / "sys/fs/cgroup/cpu.max";
  if (const double allowed = number_of(quota) / number_of(quota, 1);
      allowed > 0 && allowed < static_cast<double>(cores)) {
    findings.warning(fmt::format(
        "a quota allows the time of {:g} of the {} cores, so threads are paused in mid-run; use "
        "--threads {:.0f}, or a set of cores in place of the quota",
        allowed, cores, std::max(1.0, std::floor(allowed))));
  }
  const auto memory = [&](std::string_view name) {
    return proc_bytes(root / "proc/meminfo", name).value_or(0);
  };
  if (const double swapped = memory("SwapTotal") - memory("SwapFree");
      swapped > memory("MemTotal") / 20) {
    findings.warning(fmt::format(
        "{} is swapped out, so a sample may wait for the disk; free some memory, or turn swap off",
        format_bytes(swapped)));
  }
}

void check_debug_settings(Findings& findings) {
  for (const char* name : {"CUDA_LAUNCH_BLOCKING", "HIP_LAUNCH_BLOCKING", "AMD_SERIALIZE_KERNEL",
                           "PYTORCH_NO_CUDA_MEMORY_CACHING", "PYTORCH_NO_HIP_MEMORY_CACHING"}) {
    if (environment_variable(name).value_or("0") != "0")
      findings.warning(fmt::format("{0} is set, which slows every GPU call; unset {0}", name));
  }
}

}  // namespace

void check_noise(const fs::path& root, std::int64_t cores, Findings& findings) {
  findings.topic("noise");
  const std::size_t before = findings.all().size();
  check_clocks(root / "sys/devices/system/cpu", findings);
  check_neighbours(root / "proc", cores, findings);
  check_allowances(root, cores, findings);
  check_debug_settings(findings);
  if (findings.all().size() == before)
    findings.fine("none seen in the CPU's clock, load, stolen time, quota, swap or debug settings");
}

}  // namespace torchgauge::doctor
