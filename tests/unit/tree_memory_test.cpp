#include "harness/runner/tree_memory.hpp"

#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

/// Of a group whose leader reads a program and fills 100 MiB, as a worker would, and then starts a
/// child with these flags of `clone`.
double anonymous_mib_with_child(int flags) {
  const pid_t leader = fork();
  if (leader == 0) {
    setpgid(0, 0);
    const MappedFile program("/proc/self/exe");
    std::vector<std::byte> held(100 << 20, std::byte{1});
    std::ranges::copy(program.bytes().first(1 << 20), held.begin());
    clone([](void*) { return pause(); }, &held[2 << 20], flags, nullptr);
    raise(SIGSTOP);
    _exit(0);
  }
  waitpid(leader, nullptr, WUNTRACED);
  const Footprint footprint = group_footprint(leader);
  kill(-leader, SIGKILL);
  waitpid(leader, nullptr, 0);
  return footprint.anonymous_bytes.value_or(0) / (1 << 20);
}

TEST(TreeMemory, AForkAndAChildInItsParentsMemoryAddNothing) {
  for (const std::size_t inherited_mib : {1, 300}) {
    const std::string inherited(inherited_mib << 20, 'x');
    // The group has its share of this process's pages, which are in three address spaces, or two.
    const double own = proc_bytes("/proc/self/status", "RssAnon").value_or(0) / (1 << 20);
    ASSERT_GT(own, inherited.size() >> 20);
    EXPECT_NEAR(anonymous_mib_with_child(SIGCHLD), 100 + own * 2 / 3, 20);
    EXPECT_NEAR(anonymous_mib_with_child(SIGCHLD | CLONE_VM), 100 + own / 2, 20);
  }
}

}  // namespace
}  // namespace torchgauge
