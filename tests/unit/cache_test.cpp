#include "harness/cache/cache_hold.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/cache/file_digests.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

class CacheTest : public InFolder {
 protected:
  /// Of 100 bytes, unless told otherwise, under a key that repeats the letter.
  fs::path store(const std::string& folder, char letter, int hours_ago,
                 const std::string& tail = "", std::size_t bytes = 100) {
    const std::string entry = folder + "/" + std::string(kKeyLength, letter);
    const fs::path file = write(entry + tail, std::string(bytes, 'x'));
    fs::last_write_time(tail.starts_with('/') ? path(entry) : file,
                        fs::file_time_type::clock::now() - std::chrono::hours(hours_ago));
    return path(entry);
  }

  /// The first letters of the keys that are left, the most recently used first.
  std::string left_within(std::uintmax_t limit) {
    for (const CacheEntry& entry : entries_past(limit, cache_entries(path(""))))
      EXPECT_TRUE(remove_entry(entry));
    std::string letters;
    for (const CacheEntry& entry : cache_entries(path(""))) letters += entry.key.front();
    return letters;
  }
};

TEST_F(CacheTest, TheLeastRecentlyUsedGoesFirstFromEveryFolder) {
  store("packages", 'a', 1, ".json", 40);
  store("packages", 'a', 9, ".123.pt2", 60);
  store("weights", 'b', 2, "/model.safetensors");
  store("workers", 'c', 3, "/torchgauge-worker");
  store("configs", 'd', 4, ".json");
  store("limits", 'e', 5, ".json");
  const fs::path oldest = store("fingerprints", 'f', 6);
  write("weights/notes.txt", "not ours");
  EXPECT_EQ(left_within(600), "abcdef");
  {
    const CacheHold use(oldest);
  }
  EXPECT_EQ(left_within(599), "fabcd");
  EXPECT_EQ(left_within(200), "fa");
  EXPECT_EQ(left_within(0), "");
  EXPECT_EQ(read("weights/notes.txt"), "not ours");
}

TEST_F(CacheTest, WhatIsInUseStaysAndCounts) {
  store("weights", 'a', 1, "/model.safetensors");
  const fs::path held = store("weights", 'b', 2, "/model.safetensors");
  const CacheEntry listed_while_free = cache_entries(path("")).back();
  {
    const CacheHold hold(held);
    store("weights", 'b', 2, "/model.safetensors");
    EXPECT_FALSE(remove_entry(listed_while_free));
    EXPECT_EQ(left_within(100), "b");
    EXPECT_EQ(left_within(0), "b");
  }
  EXPECT_EQ(left_within(0), "");
}

TEST_F(CacheTest, OneThatCanNeverFitPushesNoOtherOut) {
  store("packages", 'a', 2, ".json");
  {
    const CacheHold hold(store("weights", 'b', 1, "/model.safetensors", 1000));
    EXPECT_EQ(left_within(500), "ba");
  }
  EXPECT_EQ(left_within(500), "a");
}

TEST_F(CacheTest, AKilledRunsFolderGoesWhateverTheLimit) {
  const TemporaryFolder owned(path("scratch"));
  std::ofstream(owned.path() / "logits") << "x";
  const fs::path abandoned = write("weights/tmp-killed/model.safetensors", "x");
  EXPECT_EQ(left_within(1000), "t");
  EXPECT_FALSE(fs::exists(abandoned));
}

TEST_F(CacheTest, ASealedFileIsIntactUntilAnyByteChanges) {
  std::string content((2 << 20) + 1, 'x');
  const fs::path file = path("weights/key/model");
  EXPECT_FALSE(is_intact(file));
  seal_into(file, write("staged", content), {});
  EXPECT_TRUE(is_intact(file));
  for (const std::size_t at : {std::size_t{0}, std::size_t{1} << 20, content.size() - 1}) {
    content[at] = 'y';
    write("weights/key/model", content);
    EXPECT_FALSE(is_intact(file));
    content[at] = 'x';
  }
}

TEST(SizeTest, HasAUnitOfAPowerOf1024) {
  for (const char* text : {"1.5G", "1536 MiB", "1.5gb", "1572864k"})
    EXPECT_EQ(parse_size("size", text), 3U << 29);
  EXPECT_EQ(parse_size("size", "0"), 0);
  for (const char* text : {"", "20", "G", "-1G", "1e3G", "1.2.3G", "20Gs", "20 B", "nan"})
    EXPECT_THAT(refusal([&] { parse_size("size", text); }), HasSubstr("such as 20G")) << text;
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text = mutate("99999999.5 TiB", random);
    refusal([&] { EXPECT_LE(parse_size("size", text), std::uintmax_t{1} << 62) << text; });
  }
}

}  // namespace
}  // namespace torchgauge
