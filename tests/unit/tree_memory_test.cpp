#include "harness/process/tree_memory.hpp"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

/// Of a group whose leader fills 100 MiB, and then starts a child with these flags of `clone`.
double anonymous_mib_with_child(int flags) {
  std::array<int, 2> started{};
  EXPECT_EQ(pipe(started.data()), 0);
  const pid_t leader = fork();
  if (leader == 0) {
    setpgid(0, 0);
    std::vector<std::byte> held(100 << 20, std::byte{1});
    const auto child = [](void* descriptor) {
      return static_cast<int>(write(*static_cast<int*>(descriptor), ".", 1)) + pause();
    };
    clone(child, &held[1 << 20], flags, &started[1]);
    _exit(pause());
  }
  char sign = 0;
  EXPECT_EQ(read(started[0], &sign, 1), 1);
  std::ranges::for_each(started, close);
  const char waiting = (flags & CLONE_VFORK) != 0 ? 'D' : 'S';
  const fs::path status = fmt::format("/proc/{}/status", leader);
  while (!proc_field(status, "State").value_or("").starts_with(waiting)) sched_yield();
  const Footprint footprint = group_footprint(leader);
  kill(-leader, SIGKILL);
  waitpid(leader, nullptr, 0);
  return footprint.anonymous_bytes.value_or(0) / (1 << 20);
}

TEST(TreeMemory, AForkAndAChildInItsParentsMemoryAddNothing) {
  for (const std::size_t inherited_mib : {1, 300}) {
    const std::string inherited(inherited_mib << 20, 'x');
    // The leader is a fork of this process, as a worker is of its server, and has all its pages.
    const double own = proc_bytes("/proc/self/status", "RssAnon").value_or(0) / (1 << 20);
    ASSERT_GT(own, inherited.size() >> 20);
    EXPECT_NEAR(anonymous_mib_with_child(SIGCHLD), 100 + own, 20);
    EXPECT_NEAR(anonymous_mib_with_child(SIGCHLD | CLONE_VM | CLONE_VFORK), 100 + own, 20);
  }
}

}  // namespace
}  // namespace torchgauge
