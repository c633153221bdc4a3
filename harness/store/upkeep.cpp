// Backing a store up, and pruning it.

#include "harness/base/files.hpp"
#include "harness/store/store.hpp"

namespace torchgauge {

void Store::back_up(const fs::path& copy) {
  const fs::path folder = fs::absolute(copy).parent_path();
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw InputError("{}: {}", folder.string(), error.message());
  // A backup that is cut short must not look like one.
  const TemporaryFolder scratch(folder);
  const fs::path whole = scratch.path() / "copy.db";
  {
    // No other host knows of this file yet, so any file system will do.
    Database target(whole, Database::Open::kOrCreate, FileSystem());
    database_.copy_into(target);
  }
  fs::rename(whole, copy);
}

Pruned Store::prune(const std::string& before, bool dry_run) {
  std::vector<std::int64_t> runs;
  for (Statement row = database_.query(
           "SELECT key FROM runs WHERE started_at != '' AND started_at < ?", before);
       row.next();)
    runs.push_back(row.integer(0));

  constexpr std::string_view kUnpruned =
      "WHERE raw IS NOT NULL AND result IN (SELECT key FROM results WHERE run = ?)";
  Pruned pruned;
  // A run at a time, so that uploads get their turn.
  for (const std::int64_t run : runs) {
    const std::int64_t results =
        database_.integer(fmt::format("SELECT count(*) FROM details {}", kUnpruned), run)
            .value_or(0);
    if (results == 0) continue;
    if (!dry_run)
      database_.execute(fmt::format("UPDATE details SET raw = NULL {}", kUnpruned), run);
    pruned.results += results;
    ++pruned.runs;
  }
  if (pruned.results > 0 && !dry_run) database_.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  return pruned;
}

}  // namespace torchgauge
