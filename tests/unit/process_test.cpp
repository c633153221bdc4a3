#include "harness/process/process.hpp"

#include <thread>

#include "harness/base/text.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

bool is_running(const std::string& pid) {
  return !proc_field("/proc/" + pid + "/status", "State").value_or("Z").starts_with('Z');
}

TEST(ProcessTest, ADaemonEndsWithTheChildThatStartedItAndWithNoOther) {
  const Command command{
      .arguments = {"sh", "-c", "(setsid env -i sh -c 'echo $$; exec sleep 120' &); exec cat"}};
  std::optional<Process> first(std::in_place, command);
  Process second(command);
  const std::string ended = first->read_line(Seconds(60)).value_or("");
  const std::string spared = second.read_line(Seconds(60)).value_or("");
  ASSERT_TRUE(is_running(ended));
  first.reset();
  for (const Stopwatch waited; is_running(ended) && waited.elapsed() < Seconds(30);)
    std::this_thread::sleep_for(Seconds(0.01));
  EXPECT_FALSE(is_running(ended));
  EXPECT_TRUE(is_running(spared));
}

TEST(ProcessTest, ALogThatIsCutInAPasswordShowsNoneOfIt) {
  Process child({.arguments = {"sh", "-c", "printf 'http://me:hunter2@host%16374s' '' >&2"}});
  child.close(Seconds(60));
  EXPECT_EQ(trim(child.log_tail()), "e:***@host");
}

}  // namespace
}  // namespace torchgauge
