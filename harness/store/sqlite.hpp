#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/names.hpp"
#include "harness/store/file_system.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace torchgauge {

using Prepared = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
/// Statements that are not in use, by their text.
using IdleStatements = std::multimap<std::string, Prepared, std::less<>>;

class Database;

/// A query whose rows are read one at a time.
class Statement {
 public:
  Statement(Database& database, std::string_view sql);
  Statement(Statement&&) = default;
  Statement& operator=(Statement&&) = delete;
  ~Statement();

  void bind(std::int64_t value);
  void bind(double value);
  void bind(std::string_view value);
  template <typename T>
  void bind(const std::optional<T>& value) {
    if (value) {
      bind(*value);
    } else {
      ++bound_;  // A parameter that is not bound is NULL.
    }
  }

  /// Moves to the next row, if there is one.
  bool next();
  [[nodiscard]] bool is_null(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] double real(int column) const;
  /// Lasts until the next row.
  [[nodiscard]] std::string_view view(int column) const;
  [[nodiscard]] std::string text(int column) const { return std::string(view(column)); }
  template <Named Enum>
  [[nodiscard]] std::optional<Enum> word(int column) const {
    if (is_null(column)) return std::nullopt;
    const auto names = names_of(Enum{});
    const auto* exact = std::ranges::find(names, view(column));
    return exact == names.end() ? parse_name<Enum>("a stored word", view(column))
                                : static_cast<Enum>(exact - names.begin());
  }

 private:
  [[nodiscard]] sqlite3_stmt* get() const { return statement_.mapped().get(); }

  Database* database_;
  IdleStatements::node_type statement_;
  int bound_ = 0;
};

/// A connection. Every failure is an error that names the file. Hold one for a command or a request
/// at most: where it may not write, it can fail once another process has.
class Database {
 public:
  enum class Open : std::uint8_t { kExisting, kOrCreate, kInMemory };

  Database(const std::filesystem::path& path, Open how)
      : Database(path, how, how == Open::kInMemory ? FileSystem() : file_system_of(path)) {}
  Database(const std::filesystem::path& path, Open how, FileSystem file_system);

  /// Runs statements that have no parameters.
  void script(const std::string& sql);

  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    Statement statement(*this, sql);
    (statement.bind(values), ...);
    return statement;
  }

  template <typename... Values>
  void execute(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }

  /// The first column of the first row, if there is a row.
  template <typename... Values>
  std::optional<std::int64_t> integer(std::string_view sql, const Values&... values) {
    Statement statement = query(sql, values...);
    return statement.next() ? std::optional(statement.integer(0)) : std::nullopt;
  }

  [[nodiscard]] std::int64_t last_row_id() const;

  /// As of one moment, while others go on writing.
  void copy_into(Database& other);
  [[nodiscard]] bool is_read_only() const;
  /// Throws, and names what is in the way, unless this user may write.
  void require_writable() const;
  /// Lets readers and a writer go on side by side, where the file system allows it.
  void prefer_write_ahead_log();
  /// Goes on with a copy that is never saved.
  void move_to_memory();

 private:
  friend class Statement;
  friend class Transaction;

  void check(int code) const;
  void check_unchanged() const;
  void leave_write_ahead_log();

  std::filesystem::path path_;
  FileSystem file_system_;
  /// When the file was last written, if it is read without locks.
  std::optional<std::filesystem::file_time_type> unlocked_at_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
  IdleStatements idle_;
};

/// Rolls back unless it was committed. One for reading may be inside another.
class Transaction {
 public:
  enum class Kind : std::uint8_t { kRead, kWrite };

  Transaction(Database& database, Kind kind);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool is_inner_;
};

}  // namespace torchgauge
