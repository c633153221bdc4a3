#include "harness/store/sqlite.hpp"

#include <sqlite3.h>

#include "harness/base/error.hpp"

namespace torchgauge {
namespace {

constexpr int kBusyTimeoutMs = 30'000;

void check(sqlite3* connection, int code) {
  if (code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE) return;
  const char* file = sqlite3_db_filename(connection, "main");
  if (code == SQLITE_NOTADB || code == SQLITE_CORRUPT) {
    throw InputError("{}: {}; name another store with --db", file, sqlite3_errmsg(connection));
  }
  throw EnvironmentError("{}: {}", file, sqlite3_errmsg(connection));
}

}  // namespace

Statement::Statement(sqlite3* connection, std::string_view sql)
    : connection_(connection), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  check(connection, sqlite3_prepare_v2(connection, sql.data(), static_cast<int>(sql.size()),
                                       &prepared, nullptr));
  statement_.reset(prepared);
}

void Statement::bind(std::int64_t value) {
  check(connection_, sqlite3_bind_int64(statement_.get(), ++bound_, value));
}

void Statement::bind(double value) {
  check(connection_, sqlite3_bind_double(statement_.get(), ++bound_, value));
}

void Statement::bind(std::string_view value) {
  check(connection_, sqlite3_bind_text64(statement_.get(), ++bound_, value.data(), value.size(),
                                         SQLITE_TRANSIENT, SQLITE_UTF8));
}

bool Statement::next() {
  const int code = sqlite3_step(statement_.get());
  check(connection_, code);
  return code == SQLITE_ROW;
}

bool Statement::is_null(int column) const {
  return sqlite3_column_type(statement_.get(), column) == SQLITE_NULL;
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double Statement::real(int column) const { return sqlite3_column_double(statement_.get(), column); }

std::string Statement::text(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, start + sqlite3_column_bytes(statement_.get(), column)};
}

Database::Database(const std::filesystem::path& path, bool writable)
    : connection_(nullptr, sqlite3_close) {
  sqlite3* opened = nullptr;
  // A reader opens for writing too where it may, so that it can tidy the write-ahead log away.
  const int flags = SQLITE_OPEN_READWRITE | (writable ? SQLITE_OPEN_CREATE : 0);
  // An absolute path is never taken for a URI or for ":memory:".
  const int code =
      sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened, flags, nullptr);
  connection_.reset(opened);
  if (code != SQLITE_OK) throw InputError("{}: {}", path.string(), sqlite3_errstr(code));
  sqlite3_busy_timeout(opened, kBusyTimeoutMs);
  script("PRAGMA foreign_keys = ON");
}

void Database::script(const std::string& sql) {
  check(connection_.get(), sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::int64_t Database::last_row_id() const { return sqlite3_last_insert_rowid(connection_.get()); }

Transaction::Transaction(Database& database, Kind kind) : database_(database) {
  database.script(kind == Kind::kWrite ? "BEGIN IMMEDIATE" : "BEGIN");
}

Transaction::~Transaction() {
  sqlite3* connection = database_.connection_.get();
  if (sqlite3_get_autocommit(connection) == 0)
    sqlite3_exec(connection, "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() { database_.script("COMMIT"); }

}  // namespace torchgauge
