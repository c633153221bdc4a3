#include "harness/runner/fingerprint.hpp"

#include <thread>

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using FingerprintTest = InFolder;

TEST_F(FingerprintTest, FollowsContentAndNothingElse) {
  const auto fingerprint = [&] { return folder_fingerprint(path("torch"), path("memos")); };
  const fs::path source = write("torch/_inductor/lowering.py", "x = 1");
  const auto date = fs::last_write_time(source) - std::chrono::hours(1);
  fs::last_write_time(source, date);
  const std::string original = fingerprint();
  ASSERT_FALSE(fs::is_empty(path("memos")));
  write("torch/_inductor/__pycache__/lowering.pyc", "bytecode");
  EXPECT_EQ(fingerprint(), original);

  // A patch of the same size, with the old date put back.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  write("torch/_inductor/lowering.py", "x = 2");
  fs::last_write_time(source, date);
  EXPECT_NE(fingerprint(), original);
  write("torch/_inductor/lowering.py", "x = 1");
  EXPECT_EQ(fingerprint(), original);
}

}  // namespace
}  // namespace torchgauge
