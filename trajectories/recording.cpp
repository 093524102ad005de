#include "trajectories/recording.hpp"

#include <zstd.h>

#include "base/error.hpp"
#include "base/hash.hpp"

namespace opsmith::trajectories {
namespace {

constexpr std::string_view kFormat1 = R"(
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
    status INTEGER NOT NULL, error TEXT NOT NULL, started_ms INTEGER NOT NULL, ended_ms INTEGER NOT NULL);
  CREATE INDEX exchange_by_attempt ON exchange (attempt, started_ms)
)";

constexpr std::string_view kFormat2 = R"(
  ALTER TABLE exchange ADD endpoint TEXT NOT NULL DEFAULT '';
  ALTER TABLE exchange ADD model TEXT NOT NULL DEFAULT ''
)";

std::string compress(const std::string& text) {
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 3);
  if (ZSTD_isError(size) != 0) throw base::Error("cannot compress a message: {}", ZSTD_getErrorName(size));
  packed.resize(size);
  return packed;
}

std::string decompress(const std::string& packed) {
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  std::string text(size <= base::kGiB ? size : 0, '\0');
  if (ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()) != size) {
    throw base::Error("a recorded message is damaged");
  }
  return text;
}

// Only on blocks: inside a tool's input, that key would be the model's own word.
void drop_cache_marks(Json& blocks) {
  if (!blocks.is_array()) return;
  for (Json& block : blocks) {
    if (block.is_object()) block.erase("cache_control");
  }
}

Json take(Json& object, const char* key) {
  Json value = std::move(object[key]);
  object.erase(key);
  return value;
}

Caller read_caller(const base::Statement& row) {
  return {row.text(0), row.text(1), row.text(2), row.text(3), row.text(4), row.integer(5) != 0};
}

}  // namespace

Recording::Recording(const fs::path& file) : database_(file, {kFormat1, kFormat2}) {}

void Recording::add(int64_t attempt, Exchange exchange) {
  Json system = take(exchange.request, "system");
  Json tools = take(exchange.request, "tools");
  Json messages = take(exchange.request, "messages");
  drop_cache_marks(system);
  drop_cache_marks(tools);
  for (Json& message : messages) {
    if (message.contains("content")) drop_cache_marks(message["content"]);
  }

  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  const Caller& caller = exchange.caller;
  database_.execute("INSERT INTO exchange VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    attempt, name_of(exchange.protocol), caller.session, caller.agent, caller.parent_agent,
                    caller.agent_type, caller.purpose, int64_t{caller.after_compaction}, store_value(system),
                    store_value(tools), store_value(exchange.request), store_history(messages),
                    static_cast<int64_t>(messages.size()), exchange.reply.is_null() ? 0 : store_value(exchange.reply),
                    int64_t{exchange.status}, exchange.error, exchange.started_ms, exchange.ended_ms, exchange.endpoint,
                    exchange.model);
  transaction.commit();
}

std::vector<ExchangeSummary> Recording::list(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  std::vector<ExchangeSummary> summaries;
  base::Statement row = database_.query(
      "SELECT session, agent, parent_agent, agent_type, purpose, after_compaction, id, message_count, reply, "
      "started_ms "
      "FROM exchange WHERE attempt = ? ORDER BY started_ms, id",
      attempt);
  while (row.next())
    summaries.push_back({row.integer(6), read_caller(row), row.integer(7), row.integer(8) != 0, row.integer(9)});
  return summaries;
}

Exchange Recording::load(int64_t id) {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query(
      "SELECT session, agent, parent_agent, agent_type, purpose, after_compaction, system, tools, parameters, history, "
      "reply, status, error, started_ms, ended_ms, protocol, endpoint, model FROM exchange WHERE id = ?",
      id);
  if (!row.next()) throw base::Error("there is no recorded exchange {}", id);

  Json request = load_value(row.integer(8));
  if (Json system = load_value(row.integer(6)); !system.is_null()) request["system"] = std::move(system);
  if (Json tools = load_value(row.integer(7)); !tools.is_null()) request["tools"] = std::move(tools);
  request["messages"] = Json::array();
  base::Statement step = database_.query(
      "WITH RECURSIVE path AS (SELECT * FROM history WHERE id = ? "
      "UNION ALL SELECT history.* FROM history JOIN path ON history.id = path.previous) "
      "SELECT message FROM path ORDER BY id",
      row.integer(9));
  while (step.next()) request["messages"].push_back(load_value(step.integer(0)));
  return {.caller = read_caller(row),
          .request = std::move(request),
          .reply = row.integer(10) != 0 ? load_value(row.integer(10)) : Json(),
          .status = static_cast<int>(row.integer(11)),
          .error = row.text(12),
          .started_ms = row.integer(13),
          .ended_ms = row.integer(14),
          .protocol = row.text(15) == name_of(Protocol::openai) ? Protocol::openai : Protocol::anthropic,
          .endpoint = row.text(16),
          .model = row.text(17)};
}

int64_t Recording::store_value(const Json& value) {
  const std::string text = base::dump(value);
  const std::string digest = base::digest({text});
  if (auto known = database_.query("SELECT id FROM value WHERE digest = ?", digest); known.next()) {
    return known.integer(0);
  }
  database_.execute("INSERT INTO value VALUES (NULL, ?, ?)", digest, base::Blob{compress(text)});
  return database_.last_insert_id();
}

int64_t Recording::store_history(const Json& messages) {
  std::vector<std::string> digests;
  for (const Json& message : messages) {
    digests.push_back(base::digest({digests.empty() ? "" : digests.back(), base::dump(message)}));
  }
  // Nearly all of a history is known, so search from its end.
  size_t known = digests.size();
  int64_t tip = 0;
  for (; known > 0; --known) {
    auto row = database_.query("SELECT id FROM history WHERE digest = ?", digests[known - 1]);
    if (!row.next()) continue;
    tip = row.integer(0);
    break;
  }
  for (; known < digests.size(); ++known) {
    database_.execute("INSERT INTO history VALUES (NULL, ?, ?, ?)", digests[known], tip, store_value(messages[known]));
    tip = database_.last_insert_id();
  }
  return tip;
}

Json Recording::load_value(int64_t id) {
  base::Statement row = database_.query("SELECT zstd_json FROM value WHERE id = ?", id);
  if (!row.next()) throw base::Error("a recorded message is missing");
  return Json::parse(decompress(row.text(0)));
}

}  // namespace opsmith::trajectories
