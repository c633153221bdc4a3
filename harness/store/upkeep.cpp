// Backing a store up, pruning it, and taking runs out of it.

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
    if (!dry_run) {
      database_.execute(
          "UPDATE attempts SET result = json_remove(result, '$.samples', '$.baseline_samples', "
          "'$.log') WHERE run = ?",
          run);
      database_.execute(fmt::format("UPDATE details SET raw = NULL {}", kUnpruned), run);
    }
    pruned.results += results;
    ++pruned.runs;
  }
  if (pruned.results > 0 && !dry_run) database_.script("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  return pruned;
}

std::vector<std::int64_t> Store::remove(std::span<const std::string> ids, bool dry_run) {
  // A change that began with the run now begins with the series' next, and stays accepted.
  constexpr std::string_view kHandOnAcceptances = R"sql(
    UPDATE OR IGNORE acceptances SET run = coalesce(
      (SELECT later.key FROM runs AS own JOIN runs AS later USING (branch)
         JOIN results ON results.run = later.key AND results.series = acceptances.series
       WHERE own.key = ?1 AND (later.started_at, later.key) > (own.started_at, own.key)
         AND status = 'pass' AND NOT disturbed
       ORDER BY later.started_at, later.key LIMIT 1), run)
    WHERE run = ?1)sql";
  Transaction transaction(database_,
                          dry_run ? Transaction::Kind::kRead : Transaction::Kind::kWrite);
  std::vector<std::int64_t> counts;
  for (const std::string& id : ids) {
    const std::int64_t run = run_key(id);
    counts.push_back(
        database_.integer("SELECT count(status) FROM results WHERE run = ?", run).value_or(0));
    if (dry_run) continue;
    revise(run);
    database_.execute(kHandOnAcceptances, run);
    for (const char* table : {"metrics", "details"}) {
      database_.execute(
          fmt::format("DELETE FROM {} WHERE result IN (SELECT key FROM results WHERE run = ?)",
                      table),
          run);
    }
    for (const char* table : {"results", "attempts", "acceptances", "recipes"})
      database_.execute(fmt::format("DELETE FROM {} WHERE run = ?", table), run);
    database_.execute("DELETE FROM runs WHERE key = ?", run);
  }
  if (!dry_run) transaction.commit();
  return counts;
}

}  // namespace torchgauge
