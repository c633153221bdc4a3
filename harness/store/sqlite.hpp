#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct sqlite3;
struct sqlite3_stmt;

namespace torchgauge {

/// A query whose rows are read one at a time.
class Statement {
 public:
  Statement(sqlite3* connection, std::string_view sql);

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
  [[nodiscard]] std::string text(int column) const;

 private:
  sqlite3* connection_;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
  int bound_ = 0;
};

/// A connection. Every failure is an error that names the file.
class Database {
 public:
  Database(const std::filesystem::path& path, bool writable);

  /// Runs statements that have no parameters.
  void script(const std::string& sql);

  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    Statement statement(connection_.get(), sql);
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

 private:
  friend class Transaction;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

/// Rolls back unless it was committed.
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
};

}  // namespace torchgauge
