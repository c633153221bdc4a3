#include "harness/environment/scheduler.hpp"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "harness/base/text.hpp"
#include "harness/environment/machine.hpp"
#include "harness/process/interrupt.hpp"

namespace torchgauge {
namespace {

void read_threads(const std::string& process, SchedulerTotals& totals) {
  std::error_code gone;
  for (fs::directory_iterator thread(fs::path("/proc") / process / "task", gone);
       thread != fs::end(thread); thread.increment(gone)) {
    double ran_ns = 0;
    double waited_ns = 0;
    if (std::ifstream(thread->path() / "schedstat") >> ran_ns >> waited_ns) {
      totals.threads[thread->path().filename()] = {.ran = Seconds(ran_ns / 1e9),
                                                   .waited = Seconds(waited_ns / 1e9)};
    }
    std::ifstream children(thread->path() / "children");
    for (std::string child; children >> child;) read_threads(child, totals);
  }
}

void read_cores(SchedulerTotals& totals) {
  const std::vector<int> allowed = allowed_cores();
  const Seconds tick(1 / static_cast<double>(sysconf(_SC_CLK_TCK)));
  std::ifstream lines("/proc/stat");
  for (std::string line; std::getline(lines, line) && line.starts_with("cpu");) {
    std::istringstream fields(line);
    std::string name;
    std::array<double, 8> ticks{};
    fields >> name;
    for (double& count : ticks) fields >> count;
    const auto core = parse_integer(name.substr(3));
    if (!core || std::ranges::count(allowed, *core) == 0) continue;
    const auto [user, nice, system, idle, iowait, irq, softirq, steal] = ticks;
    totals.busy += tick * (user + nice + system + irq + softirq);
    totals.stolen += tick * steal;
  }
}

Seconds throttled_time() {
  Seconds total{};
  for (const fs::path& group : control_groups("cpu")) {
    const auto count = [&](std::string_view name) {
      return parse_number(proc_field(group / "cpu.stat", name).value_or("")).value_or(0);
    };
    // The two versions of cgroups.
    total += Seconds((count("throttled_usec") / 1e6) + (count("throttled_time") / 1e9));
  }
  return total;
}

}  // namespace

SchedulerTotals SchedulerTotals::read(pid_t worker) {
  SchedulerTotals totals{.throttled = throttled_time(), .suspensions = count_suspensions()};
  read_threads(std::to_string(worker), totals);
  read_cores(totals);
  return totals;
}

}  // namespace torchgauge
