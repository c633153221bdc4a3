#include "harness/store/schema.hpp"

#include <array>

#include "harness/base/error.hpp"

namespace torchgauge {
namespace {

constexpr std::int64_t kApplicationId = 0x54474147;  // "TGAG"

// Entry n takes a store from version n to n + 1. A released entry never changes.
// What is searched has a column; the rest is JSON, spelt as in the run document.
constexpr std::array kMigrations{R"sql(
CREATE TABLE runs (
  key        INTEGER PRIMARY KEY,
  id         TEXT NOT NULL UNIQUE,
  started_at TEXT NOT NULL,
  commit_id  TEXT NOT NULL,
  branch     TEXT NOT NULL,
  machine    TEXT NOT NULL,
  info       TEXT NOT NULL
) STRICT;
CREATE INDEX runs_by_time ON runs (started_at, key);

CREATE TABLE series (
  key      INTEGER PRIMARY KEY,
  machine  TEXT NOT NULL,
  model    TEXT NOT NULL,
  identity TEXT NOT NULL,
  UNIQUE (model, machine, identity)
) STRICT;

-- A row is made when its case is planned, and has no status until the case ends.
CREATE TABLE results (
  key     INTEGER PRIMARY KEY,
  run     INTEGER NOT NULL REFERENCES runs,
  series  INTEGER NOT NULL REFERENCES series,
  status  TEXT,
  verdict TEXT,
  UNIQUE (run, series)
) STRICT;

CREATE TABLE metrics (
  result INTEGER NOT NULL REFERENCES results,
  name   TEXT NOT NULL,
  value  REAL NOT NULL,
  low    REAL,
  high   REAL,
  PRIMARY KEY (result, name)
) STRICT, WITHOUT ROWID;

-- Apart from `results`, which keeps scans of that table short. `raw` is the samples and the log.
CREATE TABLE details (
  result  INTEGER PRIMARY KEY REFERENCES results,
  summary TEXT NOT NULL,
  raw     TEXT
) STRICT;
)sql",
                                 R"sql(
CREATE INDEX results_by_series ON results (series, run);

ALTER TABLE results ADD COLUMN compile_cache TEXT;
UPDATE results SET compile_cache = (SELECT json_extract(summary, '$.compile_cache') FROM details WHERE result = key);

-- Each write adds one and marks its run with it, for readers that keep up. The stamp is random, so
-- that they can tell when the file has been replaced.
CREATE TABLE revisions (key INTEGER PRIMARY KEY, stamp INTEGER NOT NULL) STRICT;
INSERT INTO revisions VALUES (0, random());
ALTER TABLE runs ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;

-- A change that was intended. Its run is the first at the new level, and gives the branch.
CREATE TABLE acceptances (
  series      INTEGER NOT NULL REFERENCES series,
  metric      TEXT NOT NULL,
  run         INTEGER NOT NULL REFERENCES runs,
  ratio       REAL NOT NULL,
  reason      TEXT NOT NULL,
  accepted_at TEXT NOT NULL,
  PRIMARY KEY (series, metric, run)
) STRICT;

-- The folder and the flags that a run was started with.
CREATE TABLE recipes (
  run    INTEGER PRIMARY KEY REFERENCES runs,
  recipe TEXT NOT NULL
) STRICT;
)sql",
                                 R"sql(
ALTER TABLE results ADD COLUMN disturbed INTEGER NOT NULL DEFAULT 0;

-- For a shard's result, when its attempt ended. A later attempt replaces it.
ALTER TABLE results ADD COLUMN attempted_at TEXT;

-- The results of shards that were run again, whole.
CREATE TABLE attempts (
  key    INTEGER PRIMARY KEY,
  run    INTEGER NOT NULL REFERENCES runs,
  result TEXT NOT NULL
) STRICT;
CREATE INDEX attempts_by_run ON attempts (run);

-- What a server's webhook has posted or passed over. history/news.hpp says what a mark is.
CREATE TABLE announced (mark TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
)sql"};

std::size_t checked_version(Database& database, const std::filesystem::path& path) {
  Statement facts = database.query(
      "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema) "
      "FROM pragma_user_version, pragma_application_id");
  facts.next();
  const auto version = static_cast<std::size_t>(facts.integer(0));
  if (facts.integer(1) != kApplicationId && facts.integer(2) > 0) {
    throw InputError("{}: a database of some other program; name another store with --db",
                     path.string());
  }
  if (version > kMigrations.size()) {
    throw InputError(
        "{}: has schema version {}, and this torchgauge knows up to {}; upgrade torchgauge",
        path.string(), version, kMigrations.size());
  }
  return version;
}

}  // namespace

void migrate(Database& database, const std::filesystem::path& path) {
  if (checked_version(database, path) == kMigrations.size()) return;
  // An older store that cannot be written is read through a copy, which refuses writes in its
  // place.
  const bool is_read_only = database.is_read_only();
  if (is_read_only) database.move_to_memory();
  database.prefer_write_ahead_log();
  Transaction transaction(database, Transaction::Kind::kWrite);
  // Read again: another process may have migrated while this one waited for the lock.
  for (std::size_t version = checked_version(database, path); version < kMigrations.size();
       ++version) {
    database.script(kMigrations.at(version));
  }
  database.script(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                              kApplicationId, kMigrations.size()));
  transaction.commit();
  if (is_read_only) database.script("PRAGMA query_only = ON");
}

}  // namespace torchgauge
