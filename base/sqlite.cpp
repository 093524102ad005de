#include "base/sqlite.hpp"

#include <fcntl.h>
#include <sqlite3.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

void check(sqlite3* database, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  throw Error("{}: {}", sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
}

// A null pointer would bind as NULL.
const char* never_null(std::string_view bytes) {
  return bytes.empty() ? "" : bytes.data();
}

// SQLite would let every user read a new file. Its journals take this one's permissions.
std::string created_private(const fs::path& path) {
  Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)).close();
  return path;
}

}  // namespace

Statement::Statement(sqlite3* database, std::string_view sql) : statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* statement = nullptr;
  check(database, sqlite3_prepare_v2(database, sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
  statement_.reset(statement);
}

Statement::Statement(sqlite3_stmt* prepared) : statement_(prepared, sqlite3_reset) {}

bool Statement::next() {
  const int result = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), result);
  return result == SQLITE_ROW;
}

int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::string_view Statement::bytes(int column) const {
  const auto* start = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {start, start + sqlite3_column_bytes(statement_.get(), column)};
}

void Statement::bind(int index, int64_t value) {
  check(sqlite3_db_handle(statement_.get()), sqlite3_bind_int64(statement_.get(), index, value));
}

void Statement::bind(int index, std::string_view value) {
  check(sqlite3_db_handle(statement_.get()),
        sqlite3_bind_text64(statement_.get(), index, never_null(value), value.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Statement::bind(int index, Blob value) {
  check(sqlite3_db_handle(statement_.get()),
        sqlite3_bind_blob64(statement_.get(), index, never_null(value.bytes), value.bytes.size(), SQLITE_TRANSIENT));
}

Database::Database(const fs::path& path, const std::vector<std::string_view>& migrations)
    : Database(created_private(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) {
  const bool is_old = version(migrations.size()) < migrations.size();
  run_script("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  if (!is_old) return;
  Transaction transaction(*this);
  // Read again, since another process may have been migrating too.
  for (size_t from = version(migrations.size()); from < migrations.size(); ++from)
    run_script(fmt::format("{}; PRAGMA user_version = {}", migrations[from], from + 1));
  transaction.commit();
}

int64_t Database::last_insert_id() const {
  return sqlite3_last_insert_rowid(database_.get());
}

Database::Database(const std::string& name, int flags) : database_(nullptr, sqlite3_close_v2) {
  sqlite3* database = nullptr;
  const int opened = sqlite3_open_v2(name.c_str(), &database, flags, nullptr);
  database_.reset(database);
  if (opened != SQLITE_OK) throw Error("cannot open {}: {}", name, sqlite3_errstr(opened));
  sqlite3_busy_timeout(database, 60'000);
}

Database Database::read_only(const fs::path& path) {
  constexpr int kFlags = SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX;
  const fs::path file = fs::absolute(path);
  // A reader of a write-ahead log makes files beside it, unless it is told that nobody writes.
  if (::access(file.parent_path().c_str(), W_OK) == 0 || fs::exists(file.native() + "-wal"))
    return {file.native(), kFlags};
  const std::string escaped = replace_all(replace_all(replace_all(file.native(), "%", "%25"), "?", "%3f"), "#", "%23");
  return {"file:" + escaped + "?immutable=1", kFlags | SQLITE_OPEN_URI};
}

size_t Database::version(size_t latest) {
  Statement row = query("PRAGMA user_version");
  row.next();
  const auto found = static_cast<size_t>(row.integer(0));
  if (found <= latest) return found;
  throw Error("{} has format version {}, and this opsmith reads up to {}; use a newer opsmith",
              sqlite3_db_filename(database_.get(), "main"), found, latest);
}

void Database::run_script(const std::string& sql) {
  check(database_.get(), sqlite3_exec(database_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  auto found = prepared_.find(sql);
  if (found == prepared_.end()) found = prepared_.emplace(sql, Statement(database_.get(), sql)).first;
  return found->second.statement_.get();
}

Transaction::Transaction(Database& database) : database_(database) {
  database_.run_script("BEGIN IMMEDIATE");
}

Transaction::~Transaction() {
  if (!committed_) sqlite3_exec(database_.database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
}

void Transaction::commit() {
  database_.run_script("COMMIT");
  committed_ = true;
}

}  // namespace opsmith::base
