#include "base/sqlite.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::base {
namespace {

void check(sqlite3* database, int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB) {
    throw Error(
        "{} is damaged ({}); restore it from a copy, or move it away and repeat the command, which keeps all else",
        sqlite3_db_filename(database, "main"), sqlite3_errmsg(database));
  }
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

// A write-ahead log keeps its index in shared memory, which two machines do not share.
bool is_on_a_network(const fs::path& file) {
  // NFS, SMB, CIFS, SMB2, AFS, 9P, Ceph, Lustre, GPFS, BeeGFS, and FUSE, which carries most others.
  constexpr std::array<uint32_t, 11> kTypes{0x6969,     0x517B,     0xFF534D42, 0xFE534D42, 0x5346414F, 0x01021997,
                                            0x00C36400, 0x0BD00BD0, 0x47504653, 0x19830326, 0x65735546};
  struct statfs disk = {};
  return ::statfs(file.c_str(), &disk) == 0 && std::ranges::count(kTypes, static_cast<uint32_t>(disk.f_type)) > 0;
}

// Through SQLite's own descriptor: closing another would drop this process's locks on the file.
bool is_in_wal_mode(sqlite3* database) {
  constexpr int kReadVersionAt = 19;
  sqlite3_file* file = nullptr;
  sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file));
  unsigned char read_version = 0;
  return file != nullptr && file->pMethods != nullptr &&
         file->pMethods->xRead(file, &read_version, 1, kReadVersionAt) == SQLITE_OK && read_version == 2;
}

std::string uri_of(const fs::path& file, const char* query) {
  return "file:" + replace_all(replace_all(replace_all(file.native(), "%", "%25"), "?", "%3f"), "#", "%23") + query;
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

Database::Database(const fs::path& path, const Schema& schema)
    : Database(created_private(path), SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE) {
  const bool is_remote = is_on_a_network(path);
  // A connection that is alone reads a write-ahead log without shared memory.
  if (is_remote && is_in_wal_mode(database_.get())) run_script("PRAGMA locking_mode = EXCLUSIVE");
  const bool is_old = version(schema) < schema.latest_version();
  run_script(is_remote ? "PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA user_version"
                       : "PRAGMA journal_mode = WAL");
  run_script("PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON");
  if (!is_old) return;
  Transaction transaction(*this);
  // Read again, since another process may have been migrating too.
  for (size_t next = std::max(version(schema) + 1, schema.first_version); next <= schema.latest_version(); ++next)
    run_script(fmt::format("{}; PRAGMA user_version = {}", schema.scripts[next - schema.first_version], next));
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
  Database database(file.native(), kFlags);
  if (!is_in_wal_mode(database.database_.get())) {
    // Only a connection that may write can undo the half commit of a process that was killed.
    database = Database(file.native(), SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX);
    database.run_script("PRAGMA query_only = ON");
    return database;
  }
  const bool is_remote = is_on_a_network(file);
  const bool has_log = fs::exists(file.native() + "-wal");
  if (!is_remote && (has_log || ::access(file.parent_path().c_str(), W_OK) == 0)) return database;
  // A reader of a write-ahead log makes files beside it, unless it is told that nobody writes.
  if (!has_log) return {uri_of(file, "?immutable=1"), kFlags | SQLITE_OPEN_URI};
  // There a writer leaves WAL mode as it opens the file, so this log is one that was left behind.
  database = Database(uri_of(file, "?vfs=unix-none"), kFlags | SQLITE_OPEN_URI);
  sqlite3_db_config(database.database_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  database.run_script("PRAGMA locking_mode = EXCLUSIVE");
  return database;
}

size_t Database::version(const Schema& schema) {
  Statement row = query("PRAGMA user_version");
  row.next();
  const auto found = static_cast<size_t>(row.integer(0));
  const char* file = sqlite3_db_filename(database_.get(), "main");
  if (found > schema.latest_version()) {
    throw Error("{} has format version {}, and this opsmith reads up to {}; use a newer opsmith", file, found,
                schema.latest_version());
  }
  if (found > 0 && found < schema.first_version) {
    throw Error(
        "{} has format version {}, from before the first release, and this opsmith reads from {} on; use another "
        "folder",
        file, found, schema.first_version);
  }
  return found;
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
