#include "harness/store/file_system.hpp"

#include <thread>

#include "harness/store/schema.hpp"
#include "harness/store/sqlite.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

class NetworkStore : public InFolder {
 protected:
  /// The store, as it is opened when its folder is mounted so.
  Database open(const std::string& mount, Database::Open how = Database::Open::kOrCreate) {
    const fs::path mounts =
        write(fmt::format("mounts{}", std::hash<std::thread::id>()(std::this_thread::get_id())),
              fmt::format("disk / ext4 rw 0 0\nhost:/x {} {} 0 0\n",
                          path("s.db").parent_path().string(), mount));
    Database database(path("s.db"), how, file_system_of(path("s.db"), mounts));
    migrate(database, path("s.db"));
    return database;
  }

  static void write_to(Database& database) {
    database.script("INSERT INTO revisions (stamp) VALUES (1)");
  }
  static std::int64_t writes(Database& database) {
    return database.integer("SELECT count(*) - 1 FROM revisions").value_or(0);
  }
};

TEST_F(NetworkStore, TheDeepestAndLatestMountDecides) {
  const fs::path mounts = write("mounts",
                                "a / ext4 rw 0 0\nb /data nfs4 rw,local_lock=none 0 0\n"
                                "c /data/my\\040disk xfs rw 0 0\nd /old xfs rw 0 0\n"
                                "e /old nfs rw,nolock 0 0\n");
  EXPECT_TRUE(file_system_of("/data/a.db", mounts).is_networked);
  EXPECT_EQ(file_system_of("/data/a.db", mounts).without_locks, std::nullopt);
  EXPECT_FALSE(file_system_of("/database/a.db", mounts).is_networked);
  EXPECT_FALSE(file_system_of("/data/my disk/a.db", mounts).is_networked);
  EXPECT_EQ(file_system_of("/old/a.db", mounts).without_locks, "nfs, mounted with nolock");
  fs::create_directory_symlink("/usr", path("link"));
  EXPECT_TRUE(
      file_system_of(path("link/a.db"), write("usr", "a /usr lustre flock 0 0\n")).is_networked);
}

TEST_F(NetworkStore, ItNeverHasAWriteAheadLogThereAndKeepsWhatItHad) {
  {
    Database local = open("ext4 rw");
    write_to(local);
    EXPECT_TRUE(fs::exists(path("s.db-shm")));
  }
  Database first = open("nfs4 rw");
  Database second = open("nfs4 rw");
  write_to(first);
  write_to(second);
  EXPECT_EQ(writes(first), 3);
  EXPECT_FALSE(fs::exists(path("s.db-shm")) || fs::exists(path("s.db-wal")));
}

TEST_F(NetworkStore, WritersTakeTurns) {
  const auto work = [&] {
    Database database = open("nfs4 rw");
    for (int i = 0; i < 20; ++i) write_to(database);
    EXPECT_FALSE(fs::exists(path("s.db-wal")));
  };
  {
    const std::jthread first(work);
    const std::jthread second(work);
  }
  Database database = open("nfs4 rw");
  EXPECT_EQ(writes(database), 40);
}

TEST_F(NetworkStore, WithNoLocksItIsReadAndNeverWritten) {
  const auto refused =
      testing::ThrowsMessage<EnvironmentError>(HasSubstr("no locks between hosts"));
  EXPECT_THAT([&] { open("fuse.sshfs rw"); }, refused);
  EXPECT_FALSE(fs::exists(path("s.db")));
  {
    Database local = open("ext4 rw");
    write_to(local);
    EXPECT_THAT([&] { open("nfs nolock", Database::Open::kExisting); }, refused);
    // As the message advises.
    for (const std::string suffix : {"", "-wal"})
      fs::copy(path("s.db" + suffix), path("copy.db" + suffix));
    Database copy(path("copy.db"), Database::Open::kExisting);
    EXPECT_EQ(writes(copy), 1);
  }
  Database reader = open("nfs nolock", Database::Open::kExisting);
  EXPECT_EQ(writes(reader), 1);
  EXPECT_THAT([&] { write_to(reader); }, refused);
}

}  // namespace
}  // namespace torchgauge
