#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace opsmith::base {

/// Binds as a BLOB, where a string binds as TEXT.
struct Blob {
  std::string_view bytes;
};

class Statement {
 public:
  /// Runs up to the next row; false when there is none.
  bool next();
  int64_t integer(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }
  /// Valid until the next row.
  std::string_view bytes(int column) const;

 private:
  friend class Database;
  Statement(sqlite3* database, std::string_view sql);
  /// Only borrows it.
  explicit Statement(sqlite3_stmt* prepared);
  void bind(int index, int64_t value);
  void bind(int index, std::string_view value);
  void bind(int index, Blob value);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

/// The formats of one kind of file. Their versions are SQLite's `user_version`.
struct Schema {
  size_t first_version = 1;
  /// The first creates the tables of `first_version`, and each further one migrates them to the next version.
  std::vector<std::string_view> scripts;

  size_t latest_version() const { return first_version + scripts.size() - 1; }
};

/// One connection, for one thread at a time. A commit is on disk when it returns.
class Database {
 public:
  /// Creates the file, private to its owner, or migrates it. Throws as `version` does, and leaves that file untouched.
  Database(const fs::path& path, const Schema& schema);
  /// Changes nothing in the file, whatever its format.
  static Database read_only(const fs::path& path);

  /// Of its format, or 0 for an empty file. Throws if the schema has no such version.
  size_t version(const Schema& schema);

  template <typename... Values>
  Statement query(std::string_view sql, const Values&... values) {
    Statement statement(database_.get(), sql);
    [[maybe_unused]] int index = 0;
    (statement.bind(++index, values), ...);
    return statement;
  }

  /// For a query that is asked so often that it is kept compiled. Drop one result before asking for the next.
  template <typename... Values>
  Statement frequent_query(std::string_view sql, const Values&... values) {
    Statement statement(prepared(sql));
    [[maybe_unused]] int index = 0;
    (statement.bind(++index, values), ...);
    return statement;
  }

  template <typename... Values>
  void execute(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }

  int64_t last_insert_id() const;

 private:
  friend class Transaction;
  Database(const std::string& name, int flags);
  void run_script(const std::string& sql);
  sqlite3_stmt* prepared(std::string_view sql);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
  std::map<std::string, Statement, std::less<>> prepared_;
};

/// Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database);
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool committed_ = false;
};

}  // namespace opsmith::base
