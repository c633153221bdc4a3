#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using FilesTest = InFolder;

TEST_F(FilesTest, OnlyTemporaryFoldersWithNoOwnerAreSweptAway) {
  const TemporaryFolder owned(path(""));
  const fs::path abandoned = write("tmp-killed/logits", "x").parent_path();
  const fs::path other = write("kept/weights", "x").parent_path();
  for (const fs::path& folder : {owned.path(), abandoned, other}) {
    fs::last_write_time(folder, fs::last_write_time(folder) - std::chrono::hours(1));
  }
  TemporaryFolder::remove_abandoned(path(""));
  EXPECT_FALSE(fs::exists(abandoned));
  EXPECT_TRUE(fs::exists(owned.path()));
  EXPECT_TRUE(fs::exists(other));
}

}  // namespace
}  // namespace torchgauge
