#include "harness/store/sqlite.hpp"

#include <sqlite3.h>
#include <unistd.h>

#include "harness/base/error.hpp"
#include "harness/base/files.hpp"

namespace torchgauge {
namespace {

constexpr int kBusyTimeoutMs = 30'000;

/// SQLite keeps the write-ahead log and its index beside the file that a link leads to.
fs::path beside(const fs::path& path, const char* suffix) {
  std::error_code reported_by_open;
  return fs::weakly_canonical(path, reported_by_open) += suffix;
}

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

bool has_log(const fs::path& path) {
  return is_there(beside(path, "-wal")) || is_there(beside(path, "-journal"));
}

/// From the header, since a query would open the log. It is read through SQLite's own descriptor:
/// closing another would drop this process's locks on the file.
bool is_in_wal_mode(sqlite3* connection) {
  constexpr int kWriteVersionOffset = 18;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  char version = 0;
  file->pMethods->xRead(file, &version, 1, kWriteVersionOffset);
  return version == 2;
}

/// What a writer of an existing file needs, and this user may not write.
std::optional<fs::path> unwritable_part(const fs::path& path) {
  if (!is_there(path)) return std::nullopt;
  for (const char* suffix : {"", "-wal", "-shm"}) {
    const fs::path file = beside(path, suffix);
    fs::path part = is_there(file) ? file : file.parent_path();
    if (access(part.c_str(), W_OK) != 0) return part;
  }
  return std::nullopt;
}

std::string unlocked_uri(const fs::path& path) {
  std::string uri = "file://";
  for (const unsigned char byte : path.native())
    uri += byte == '/' ? "/" : fmt::format("%{:02x}", byte);
  return uri + "?immutable=1";
}

}  // namespace

Statement::Statement(Database& database, std::string_view sql) : database_(&database) {
  auto found = database.idle_.find(sql);
  if (found == database.idle_.end()) {
    sqlite3_stmt* prepared = nullptr;
    database.check(sqlite3_prepare_v2(database.connection_.get(), sql.data(),
                                      static_cast<int>(sql.size()), &prepared, nullptr));
    found = database.idle_.emplace(sql, Prepared(prepared, sqlite3_finalize));
  }
  statement_ = database.idle_.extract(found);
}

Statement::~Statement() {
  if (statement_.empty()) return;
  sqlite3_reset(get());
  sqlite3_clear_bindings(get());
  database_->idle_.insert(std::move(statement_));
}

void Statement::bind(std::int64_t value) {
  database_->check(sqlite3_bind_int64(get(), ++bound_, value));
}

void Statement::bind(double value) {
  database_->check(sqlite3_bind_double(get(), ++bound_, value));
}

void Statement::bind(std::string_view value) {
  database_->check(sqlite3_bind_text64(get(), ++bound_, value.data(), value.size(),
                                       SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::next() {
  const int code = sqlite3_step(get());
  database_->check(code);
  database_->check_unchanged();
  return code == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const { return sqlite3_column_int64(get(), column); }

double Statement::real(int column) const { return sqlite3_column_double(get(), column); }

std::string_view Statement::view(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(get(), column));
  return {start, start + sqlite3_column_bytes(get(), column)};
}

Database::Database(const fs::path& path, Open how, FileSystem file_system)
    // An absolute path is never taken for a URI or for ":memory:".
    : path_(how == Open::kInMemory ? ":memory:" : fs::absolute(path)),
      file_system_(std::move(file_system)),
      connection_(nullptr, sqlite3_close) {
  if (how == Open::kOrCreate && file_system_.without_locks) require_writable();
  // A locking reader makes the log's files, which fails in a folder that it may not write, and
  // elsewhere leaves some that lock the owner out. With no log, the file holds everything.
  if (how != Open::kInMemory && (file_system_.without_locks || unwritable_part(path_))) {
    if (!has_log(path_)) {
      unlocked_at_ = fs::last_write_time(path_);
    } else if (file_system_.without_locks) {
      throw EnvironmentError(
          "{}: is in use or was left open, on a network file system with no locks between hosts "
          "({}); copy it, with its -wal or -journal file, to a local disk",
          path_.string(), *file_system_.without_locks);
    }
  }
  // A reader opens for writing too where it may, so that it can tidy the write-ahead log away.
  const int writing = SQLITE_OPEN_READWRITE | (how == Open::kExisting ? 0 : SQLITE_OPEN_CREATE);
  const int flags = unlocked_at_ ? SQLITE_OPEN_READONLY | SQLITE_OPEN_URI : writing;
  const std::string name = unlocked_at_ ? unlocked_uri(path_) : path_.string();
  sqlite3* opened = nullptr;
  const int code = sqlite3_open_v2(name.c_str(), &opened, flags | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(opened);
  if (code != SQLITE_OK) throw InputError("{}: {}", path.string(), sqlite3_errstr(code));
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
  if (file_system_.is_networked && !is_read_only()) leave_write_ahead_log();
  // A run adds to each of its series' index pages, which should stay in the cache.
  script("PRAGMA foreign_keys = ON; PRAGMA cache_size = -12000");
}

/// The log's index is shared memory, which other hosts do not see. Under an exclusive lock SQLite
/// does without it.
void Database::leave_write_ahead_log() {
  if (!is_in_wal_mode(connection_.get())) return;
  script(
      "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE; "
      "PRAGMA locking_mode = NORMAL; SELECT count(*) FROM sqlite_schema");
}

void Database::prefer_write_ahead_log() {
  if (!file_system_.is_networked) script("PRAGMA journal_mode = WAL");
}

void Database::check(int code) const {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  check_unchanged();
  const std::string file = path_.string();
  const char* cause = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT)
    throw InputError("{}: {}; name another store with --db", file, cause);
  if (code == SQLITE_READONLY) require_writable();
  // Even a reader makes the write-ahead log's index, and SQLite calls its failure an I/O error.
  if (std::error_code unknown; code == SQLITE_IOERR && fs::space(path_, unknown).available == 0)
    throw EnvironmentError("{}: its disk is full; free some space, or copy it elsewhere", file);
  throw EnvironmentError("{}: {}", file, cause);
}

void Database::check_unchanged() const {
  if (std::error_code gone; unlocked_at_ && fs::last_write_time(path_, gone) != *unlocked_at_)
    throw EnvironmentError("{}: was written while it was being read; try again", path_.string());
}

void Database::require_writable() const {
  if (file_system_.without_locks) {
    throw EnvironmentError(
        "{}: is on a network file system with no locks between hosts ({}), where two writers would "
        "damage it; name a store on a local disk with --db",
        path_.string(), *file_system_.without_locks);
  }
  if (const auto part = unwritable_part(path_)) {
    throw EnvironmentError(
        "{}: is read-only, since this user may not write {}; name another store with --db",
        path_.string(), *part == beside(path_, "") ? "it" : part->string());
  }
}

void Database::script(const std::string& sql) {
  check(sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

void Database::copy_into(Database& other) {
  sqlite3* target = other.connection_.get();
  sqlite3_backup* backup = sqlite3_backup_init(target, "main", connection_.get(), "main");
  if (backup == nullptr) other.check(sqlite3_errcode(target));
  const int code = sqlite3_backup_step(backup, -1);
  other.check(sqlite3_backup_finish(backup));
  check(code);
  check_unchanged();
}

bool Database::is_read_only() const { return sqlite3_db_readonly(connection_.get(), "main") == 1; }

void Database::move_to_memory() {
  Database copy({}, Open::kInMemory);
  copy_into(copy);
  idle_.clear();
  connection_.swap(copy.connection_);
  unlocked_at_.reset();
}

Transaction::Transaction(Database& database, Kind kind)
    : database_(database),
      is_inner_(kind == Kind::kRead && sqlite3_get_autocommit(database.connection_.get()) == 0) {
  if (!is_inner_) database.script(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (!is_inner_ && sqlite3_get_autocommit(connection) == 0)
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.script("COMMIT"); }

}  // namespace torchgauge
