#include "harness/cache/fingerprint.hpp"

#include <thread>

#include "harness/compile/compile_variables.hpp"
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

TEST_F(FingerprintTest, AModulesCodeIsWhatAnImportCanReach) {
  const fs::path source = write("patch/passes/fuse.py", "");
  const fs::path extension = write("patch/_C.cpython-311.so", "");
  for (const char* other : {"patch/run.log", "patch/.venv/site.py", "patch/old-copy/fuse.py"})
    write(other, "");
  EXPECT_THAT(code_files(path("patch")), testing::UnorderedElementsAre(source, extension));
}

TEST(CompileVariables, AreThoseThatCodeNamesOrALibraryReadsButNoPlaces) {
  const auto named =
      variables_named_in(R"(SWITCH = 'MY_SWITCH'; os.environ.get(SWITCH, "HOME") + "not_ONE")");
  EXPECT_THAT(named, testing::ElementsAre("HOME", "MY_SWITCH"));
  EXPECT_THAT(variables_named_in("METHOD = 'GET'"), testing::IsEmpty());
  const std::array names{"MY_SWITCH", "TORCH_CUDNN_V8_API_DISABLED", "TRITON_CACHE_DIR", "UNREAD"};
  for (const char* name : names) setenv(name, "secret", 1);
  const auto set = compile_variables(named);
  for (const char* name : names) unsetenv(name);
  EXPECT_TRUE(set.contains(names[0]) && set.contains(names[1]));
  EXPECT_FALSE(set.contains(names[2]) || set.contains(names[3]) || set.contains("HOME"));
  EXPECT_THAT(set.at(names[0]), testing::Not(HasSubstr("secret")));
}

}  // namespace
}  // namespace torchgauge
