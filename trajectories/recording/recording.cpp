#include "trajectories/recording/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/hex.hpp>
#include <cstring>

#include "base/error.hpp"
#include "base/hash.hpp"
#include "trajectories/recording/packing.hpp"

namespace opsmith::trajectories {
namespace {

// A reply's content is stored as the message that the next request will repeat.
constexpr std::string_view kFormat3 = R"(
  CREATE TABLE value (id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE, zstd_json BLOB NOT NULL);
  CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    digest TEXT NOT NULL UNIQUE,  -- of this message and all before it
    previous INTEGER NOT NULL,    -- 0 at the start
    message INTEGER NOT NULL REFERENCES value);
  CREATE TABLE exchange (
    id INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, protocol TEXT NOT NULL,
    session TEXT NOT NULL, agent TEXT NOT NULL, parent_agent TEXT NOT NULL, agent_type TEXT NOT NULL,
    purpose TEXT NOT NULL, after_compaction INTEGER NOT NULL,
    system INTEGER NOT NULL REFERENCES value, tools INTEGER NOT NULL REFERENCES value,
    parameters INTEGER NOT NULL REFERENCES value, history INTEGER NOT NULL, message_count INTEGER NOT NULL,
    reply INTEGER NOT NULL,       -- 0 when none arrived
    status INTEGER NOT NULL, error TEXT NOT NULL, started_ms INTEGER NOT NULL, ended_ms INTEGER NOT NULL,
    endpoint TEXT NOT NULL DEFAULT '', model TEXT NOT NULL DEFAULT '',
    envelope BLOB NOT NULL DEFAULT '');  -- the rest of the reply, packed
  CREATE INDEX exchange_by_attempt ON exchange (attempt, started_ms);
  CREATE TABLE snapshot (
    attempt INTEGER NOT NULL, kind INTEGER NOT NULL, files INTEGER NOT NULL REFERENCES value,
    note INTEGER NOT NULL REFERENCES value, at_ms INTEGER NOT NULL);
  CREATE INDEX snapshot_by_attempt ON snapshot (attempt);
  CREATE TABLE imported (
    attempt INTEGER PRIMARY KEY, session TEXT NOT NULL UNIQUE, operator TEXT NOT NULL, level INTEGER NOT NULL,
    benchmark TEXT NOT NULL, started_ms INTEGER NOT NULL, weight INTEGER NOT NULL)
)";

constexpr std::string_view kFormat4 = R"(
  ALTER TABLE exchange ADD sources TEXT NOT NULL DEFAULT '';
  CREATE TABLE attempt (
    id INTEGER PRIMARY KEY, operator TEXT NOT NULL, level INTEGER NOT NULL, started_ms INTEGER NOT NULL)
)";

// Token ids are a history whose messages are blocks of ids, so that prompts share their beginnings.
constexpr std::string_view kFormat5 = R"(
  CREATE TABLE draw (
    exchange INTEGER PRIMARY KEY REFERENCES exchange, sampling TEXT NOT NULL,
    token_ids INTEGER NOT NULL,  -- the history of the prompt's and then the reply's; 0 without any
    prompt_length INTEGER NOT NULL,
    logprobs BLOB NOT NULL)      -- little-endian floats of 32 bits, packed
)";
constexpr size_t kTokensABlock = 256;
static_assert(std::endian::native == std::endian::little && sizeof(float) == 4);

const base::Schema kSchema{.first_version = 3, .scripts = {kFormat3, kFormat4, kFormat5}};

// Each is stored twice, in its row and in an index, and most messages are small.
std::string short_digest(const std::vector<std::string_view>& parts) {
  return boost::algorithm::unhex(base::digest(parts).substr(0, 32));
}

// Only on blocks: inside a tool's input, that key would be the model's own word.
void drop_cache_marks(Json& blocks) {
  if (!blocks.is_array()) return;
  for (Json& block : blocks) {
    if (block.is_object()) block.erase("cache_control");
  }
}

// Claude Code sends a message as a block while it bears the cache mark, and as plain text afterwards.
std::string comparable_text(const Json& message) {
  if (!base::member(message, "content").is_string()) return base::dump(message);
  Json as_block = message;
  as_block["content"] = Json::array({{{"type", "text"}, {"text", message["content"]}}});
  return base::dump(as_block);
}

Json take(Json& object, const char* key) {
  Json value = std::move(object[key]);
  object.erase(key);
  return value;
}

Caller read_caller(const base::Statement& row) {
  return {row.text(0), row.text(1), row.text(2), row.text(3), row.text(4), row.integer(5) != 0};
}

RecordedAttempt read_attempt(const base::Statement& row) {
  return {row.integer(0), row.text(1), static_cast<int>(row.integer(2)), row.integer(3)};
}

}  // namespace

Recording::Recording(const fs::path& file) : database_(file, kSchema), version_(kSchema.latest_version()) {}

Recording::Recording(const fs::path& file, ReadOnly)
    : database_(base::Database::read_only(file)), version_(database_.version(kSchema)) {}

void Recording::add(int64_t attempt, Exchange exchange) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  store_exchange(attempt, std::move(exchange), {});
  transaction.commit();
}

void Recording::add(int64_t attempt, const Snapshot& snapshot) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  Json files = Json::object();
  for (const auto& [path, content] : snapshot.files) files[path] = store_value(content);
  database_.execute("INSERT INTO snapshot VALUES (?, ?, ?, ?, ?)", attempt, static_cast<int64_t>(snapshot.kind),
                    store_value(files), store_value(snapshot.note), snapshot.at_ms);
  transaction.commit();
}

void Recording::add(const RecordedAttempt& attempt) {
  const std::scoped_lock lock(mutex_);
  database_.execute("INSERT INTO attempt VALUES (?, ?, ?, ?)", attempt.id, attempt.operator_name,
                    int64_t{attempt.level}, attempt.started_ms);
}

std::vector<RecordedAttempt> Recording::attempts() {
  const std::scoped_lock lock(mutex_);
  std::vector<RecordedAttempt> found;
  if (version_ == 0) return found;
  constexpr const char* kUnnamed = "SELECT attempt, '', -1, min(started_ms) FROM exchange WHERE attempt > 0";
  base::Statement row = database_.query(
      version_ < 4 ? fmt::format("{} GROUP BY attempt ORDER BY 1", kUnnamed)
                   : fmt::format("SELECT * FROM attempt UNION ALL {} AND attempt NOT IN (SELECT id FROM attempt) "
                                 "GROUP BY attempt ORDER BY 1",
                                 kUnnamed));
  while (row.next()) found.push_back(read_attempt(row));
  return found;
}

std::optional<RecordedAttempt> Recording::find_attempt(int64_t id) {
  const std::scoped_lock lock(mutex_);
  if (version_ < 4) return std::nullopt;
  base::Statement row = database_.frequent_query("SELECT * FROM attempt WHERE id = ?", id);
  return row.next() ? std::optional(read_attempt(row)) : std::nullopt;
}

Recording::Import::Import(Recording& recording)
    : recording_(recording), lock_(recording.mutex_), transaction_(recording.database_) {
  base::Statement row = recording.database_.query("SELECT coalesce(min(attempt), 0) - 1 FROM imported");
  row.next();
  attempt_ = row.integer(0);
}

Recording::HistoryEnd Recording::Import::add(Exchange exchange, const HistoryEnd& after) {
  return recording_.store_exchange(attempt_, std::move(exchange), after);
}

bool Recording::Import::commit(const ImportedSession& session) {
  base::Database& database = recording_.database_;
  if (database.query("SELECT 1 FROM imported WHERE session = ? AND weight >= ?", session.session, session.weight)
          .next())
    return false;
  database.execute("DELETE FROM exchange WHERE attempt = (SELECT attempt FROM imported WHERE session = ?)",
                   session.session);
  database.execute("REPLACE INTO imported VALUES (?, ?, ?, ?, ?, ?, ?)", attempt_, session.session,
                   session.operator_name, int64_t{session.level}, session.benchmark, session.started_ms,
                   session.weight);
  transaction_.commit();
  return true;
}

Recording::HistoryEnd Recording::store_exchange(int64_t attempt, Exchange exchange, const HistoryEnd& after) {
  Json system = take(exchange.request, "system");
  Json tools = take(exchange.request, "tools");
  Json messages = take(exchange.request, "messages");
  drop_cache_marks(system);
  drop_cache_marks(tools);
  HistoryEnd history_end = store_history(messages, after);
  const bool is_answered = exchange.reply.is_object();
  const int64_t reply =
      is_answered ? store_value({{"role", "assistant"}, {"content", take(exchange.reply, "content")}}) : 0;
  const Caller& caller = exchange.caller;
  database_.execute(
      "INSERT INTO exchange VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", attempt,
      name_of(exchange.protocol), caller.session, caller.agent, caller.parent_agent, caller.agent_type, caller.purpose,
      int64_t{caller.after_compaction}, store_value(system), store_value(tools), store_value(exchange.request),
      history_end.id, history_end.length, reply, int64_t{exchange.status}, exchange.error, exchange.started_ms,
      exchange.ended_ms, exchange.endpoint, exchange.model,
      base::Blob{is_answered ? pack(base::dump(exchange.reply)) : ""}, exchange.sources);
  if (is_answered && (exchange.tokens || !exchange.sampling.empty())) store_draw(database_.last_insert_id(), exchange);
  return history_end;
}

void Recording::store_draw(int64_t id, const Exchange& exchange) {
  static const SampledTokens kNone;
  const SampledTokens& tokens = exchange.tokens ? *exchange.tokens : kNone;
  Json blocks = Json::array();
  for (size_t at = 0; at < tokens.ids.size(); ++at) blocks[at / kTokensABlock].push_back(tokens.ids[at]);
  const std::string logprobs(reinterpret_cast<const char*>(tokens.logprobs.data()),
                             tokens.logprobs.size() * sizeof(float));
  database_.execute("INSERT INTO draw VALUES (?, ?, ?, ?, ?)", id, exchange.sampling, store_history(blocks, {}).id,
                    static_cast<int64_t>(tokens.prompt_length), base::Blob{logprobs.empty() ? "" : pack(logprobs)});
}

Draw Recording::draw_of(int64_t exchange) {
  const std::scoped_lock lock(mutex_);
  if (version_ < 5) return {};
  base::Statement row = database_.frequent_query(
      "SELECT sampling, token_ids, prompt_length, logprobs FROM draw WHERE exchange = ?", exchange);
  if (!row.next()) return {};
  if (row.integer(1) == 0) return {row.text(0)};
  SampledTokens tokens{load_token_ids(row.integer(1)), static_cast<size_t>(row.integer(2))};
  const std::string logprobs = row.bytes(3).empty() ? "" : unpack(row.bytes(3));
  if (tokens.prompt_length >= tokens.ids.size() ||
      (!logprobs.empty() && logprobs.size() != tokens.reply_length() * sizeof(float)))
    throw base::Error("a reply's recorded token ids are damaged");
  tokens.logprobs.resize(logprobs.size() / sizeof(float));
  if (!logprobs.empty()) std::memcpy(tokens.logprobs.data(), logprobs.data(), logprobs.size());
  return {row.text(0), std::move(tokens)};
}

std::vector<uint32_t> Recording::load_token_ids(int64_t history) {
  std::vector<uint32_t> ids;
  while (history != 0) {
    base::Statement step = database_.frequent_query("SELECT previous, message FROM history WHERE id = ?", history);
    if (!step.next()) throw base::Error("a reply's recorded token ids are missing");
    const auto block = load_value(step.integer(1)).get<std::vector<uint32_t>>();
    ids.insert(ids.end(), block.rbegin(), block.rend());
    history = step.integer(0);
  }
  std::ranges::reverse(ids);
  return ids;
}

bool Recording::has_exchanges(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  return database_.query("SELECT 1 FROM exchange WHERE attempt = ?", attempt).next();
}

ExchangeLog Recording::read(int64_t attempt, int64_t from_ms, int64_t until_ms) {
  const std::scoped_lock lock(mutex_);
  ExchangeLog log;
  if (version_ == 0) return log;
  base::Statement row = database_.frequent_query(
      fmt::format("SELECT session, agent, parent_agent, agent_type, purpose, after_compaction, system, tools, history, "
                  "reply, envelope, status, started_ms, ended_ms, model, {}, id FROM exchange "
                  "WHERE attempt = ? AND started_ms BETWEEN ? AND ? ORDER BY started_ms, id",
                  version_ >= 4 ? "sources" : "''"),
      attempt, from_ms, until_ms);
  const auto add_value = [&](int64_t id) {
    if (id != 0 && !log.values.contains(id)) log.values[id] = load_text(id);
  };
  while (row.next()) {
    const std::string_view envelope = row.bytes(10);
    const ExchangeLog::Entry& entry = log.entries.emplace_back(
        ExchangeLog::Entry{read_caller(row), row.integer(6), row.integer(7), row.integer(8), row.integer(9),
                           envelope.empty() ? "" : unpack(envelope), static_cast<int>(row.integer(11)), row.integer(12),
                           row.integer(13), row.text(14), row.text(15), row.integer(16)});
    for (int64_t at = entry.history; at != 0 && !log.histories.contains(at);) {
      base::Statement step = database_.frequent_query("SELECT previous, message FROM history WHERE id = ?", at);
      if (!step.next()) throw base::Error("a recorded message is missing");
      const ExchangeLog::History& history = log.histories[at] = {step.integer(0), step.integer(1)};
      add_value(history.message);
      at = history.previous;
    }
    for (const int64_t id : {entry.system, entry.tools, entry.reply}) add_value(id);
  }
  return log;
}

std::vector<Snapshot> Recording::snapshots(int64_t attempt, Snapshot::Kind kind) {
  const std::scoped_lock lock(mutex_);
  std::vector<Snapshot> found;
  if (version_ == 0) return found;
  base::Statement row =
      database_.query("SELECT files, note, at_ms FROM snapshot WHERE attempt = ? AND kind = ? ORDER BY rowid", attempt,
                      static_cast<int64_t>(kind));
  while (row.next()) {
    Snapshot& snapshot = found.emplace_back(Snapshot{kind, {}, load_value(row.integer(1)), row.integer(2)});
    const Json files = load_value(row.integer(0));
    for (const auto& [path, content] : files.items()) snapshot.files[path] = load_value(content);
  }
  return found;
}

std::vector<ImportedSession> Recording::imported() {
  const std::scoped_lock lock(mutex_);
  std::vector<ImportedSession> sessions;
  if (version_ == 0) return sessions;
  base::Statement row = database_.query("SELECT * FROM imported ORDER BY started_ms, session");
  while (row.next()) {
    sessions.push_back({row.integer(0), row.text(1), row.text(2), static_cast<int>(row.integer(3)), row.text(4),
                        row.integer(5), row.integer(6)});
  }
  return sessions;
}

std::string Recording::benchmark_of_imported(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.frequent_query("SELECT benchmark FROM imported WHERE attempt = ?", attempt);
  return row.next() ? row.text(0) : "";
}

std::string Recording::model_of(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  if (version_ == 0) return "";
  base::Statement row = database_.frequent_query(
      "SELECT model FROM exchange WHERE attempt = ? AND purpose = 'main' AND reply != 0 ORDER BY started_ms DESC, id "
      "DESC",
      attempt);
  return row.next() ? row.text(0) : "";
}

int64_t Recording::store_value(const Json& value) {
  const std::string text = base::dump(value);
  const std::string digest = short_digest({text});
  if (auto known = database_.query("SELECT id FROM value WHERE digest = ?", base::Blob{digest}); known.next()) {
    return known.integer(0);
  }
  database_.execute("INSERT INTO value VALUES (NULL, ?, ?)", base::Blob{digest}, base::Blob{pack(text)});
  return database_.last_insert_id();
}

Recording::HistoryEnd Recording::store_history(Json& messages, HistoryEnd history_end) {
  std::vector<std::string> digests;
  for (Json& message : messages) {
    if (message.contains("content")) drop_cache_marks(message["content"]);
    digests.push_back(history_end.digest = short_digest({history_end.digest, comparable_text(message)}));
  }
  history_end.length += static_cast<int64_t>(digests.size());
  // Nearly all of a history is known, so search from its end.
  size_t known = digests.size();
  for (; known > 0; --known) {
    auto row = database_.query("SELECT id FROM history WHERE digest = ?", base::Blob{digests[known - 1]});
    if (!row.next()) continue;
    history_end.id = row.integer(0);
    break;
  }
  for (; known < digests.size(); ++known) {
    database_.execute("INSERT INTO history VALUES (NULL, ?, ?, ?)", base::Blob{digests[known]}, history_end.id,
                      store_value(messages[known]));
    history_end.id = database_.last_insert_id();
  }
  return history_end;
}

std::string Recording::load_text(int64_t id) {
  base::Statement row = database_.frequent_query("SELECT zstd_json FROM value WHERE id = ?", id);
  if (!row.next()) throw base::Error("a recorded message is missing");
  return unpack(row.bytes(0));
}

}  // namespace opsmith::trajectories
