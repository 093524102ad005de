#include "daemon/rewards/judgement_store.hpp"

#include "base/error.hpp"
#include "base/json_object.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr int64_t kResultsKeptMs = int64_t{7} * 24 * 3600 * 1000;
constexpr int64_t kMostResultsKept = 200'000;
constexpr int64_t kJudgementsBetweenSweeps = 1'000;

constexpr std::string_view kJudgementTables = R"(
CREATE TABLE judgements(id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL, finished_ms INTEGER,
                        has_reward INTEGER NOT NULL DEFAULT 1, operator TEXT NOT NULL, group_name TEXT NOT NULL,
                        language TEXT NOT NULL, files TEXT, result TEXT);
CREATE INDEX judgements_by_key ON judgements(key);
CREATE INDEX judgements_by_end ON judgements(finished_ms);
CREATE TABLE requests(id TEXT PRIMARY KEY, digest TEXT NOT NULL, judgement INTEGER, asked_ms INTEGER NOT NULL);
CREATE INDEX requests_by_judgement ON requests(judgement);
)";

}  // namespace

JudgementStore::JudgementStore(const fs::path& file) : database_(file, {1, {kJudgementTables}}) {
  drop_old_results();
}

std::optional<JudgementStore::StoredRequest> JudgementStore::find_request(const std::string& id) {
  base::Statement row = database_.query("SELECT digest, judgement FROM requests WHERE id = ?", id);
  if (!row.next()) return std::nullopt;
  return StoredRequest{row.text(0), row.integer(1) == 0 ? std::nullopt : std::optional(row.integer(1))};
}

std::optional<JudgementStore::Judgement> JudgementStore::find_judgement(const std::string& key) {
  base::Statement row = database_.query("SELECT id FROM judgements WHERE key = ? AND has_reward", key);
  return row.next() ? std::optional(row.integer(0)) : std::nullopt;
}

std::vector<std::pair<std::string, JudgementStore::Judgement>> JudgementStore::unfinished() {
  std::vector<std::pair<std::string, Judgement>> requests;
  for (base::Statement row = database_.query("SELECT r.id, j.id FROM judgements j JOIN requests r ON r.judgement = "
                                             "j.id WHERE finished_ms IS NULL ORDER BY j.id");
       row.next();)
    requests.emplace_back(row.text(0), row.integer(1));
  return requests;
}

JudgementStore::Judgement JudgementStore::add(const JudgementRequest& request, const std::string& key,
                                              std::optional<Judgement> existing) {
  base::Transaction transaction(database_);
  if (!existing) {
    database_.execute("INSERT INTO judgements(key, operator, group_name, language, files) VALUES (?, ?, ?, ?, ?)", key,
                      request.op, request.group, name_of(request.language), base::dump(Json(request.files)));
  }
  const Judgement judgement = existing.value_or(database_.last_insert_id());
  database_.execute("INSERT INTO requests VALUES (?, ?, ?, ?)", request.id, request.digest(), judgement,
                    base::now_ms());
  transaction.commit();
  return judgement;
}

void JudgementStore::cancel(const std::string& id, Judgement judgement, bool was_the_last) {
  base::Transaction transaction(database_);
  database_.execute("UPDATE requests SET judgement = NULL WHERE id = ?", id);
  if (was_the_last) database_.execute("DELETE FROM judgements WHERE id = ?", judgement);
  transaction.commit();
}

void JudgementStore::finish(Judgement judgement, const JudgementResult& result) {
  if (judgement % kJudgementsBetweenSweeps == 0) drop_old_results();
  const OrderedJson json{
      {"reward", base::or_null(result.reward)}, {"verdict", result.verdict}, {"feedback", result.feedback}};
  database_.execute("UPDATE judgements SET finished_ms = ?, has_reward = ?, files = NULL, result = ? WHERE id = ?",
                    base::now_ms(), int64_t{result.reward ? 1 : 0}, base::dump(json), judgement);
}

JudgementRequest JudgementStore::request_of(Judgement judgement) {
  base::Statement row =
      database_.query("SELECT operator, group_name, language, files FROM judgements WHERE id = ?", judgement);
  if (!row.next()) throw base::Error("judgement {} is not in the store", judgement);
  return {"", row.text(0), row.text(1), sandbox::parse_task_language(row.text(2)),
          base::parse_json(row.bytes(3), "a stored request").get<sandbox::Candidate>()};
}

std::string JudgementStore::result_of(Judgement judgement) {
  base::Statement row = database_.query("SELECT result FROM judgements WHERE id = ?", judgement);
  if (!row.next()) throw base::Error("judgement {} is not in the store", judgement);
  return row.text(0);
}

// A result stays for a day after anyone has asked for it, so that it cannot vanish before it is fetched.
void JudgementStore::drop_old_results() {
  const int64_t now = base::now_ms();
  base::Transaction transaction(database_);
  database_.execute(
      "DELETE FROM judgements WHERE finished_ms IS NOT NULL AND (finished_ms < ?1 OR id <= (SELECT max(id) FROM "
      "judgements) - ?2) AND NOT EXISTS (SELECT 1 FROM requests WHERE judgement = judgements.id AND asked_ms > ?3)",
      now - kResultsKeptMs, kMostResultsKept, now - (kResultsKeptMs / 7));
  database_.execute(
      "DELETE FROM requests WHERE NOT EXISTS (SELECT 1 FROM judgements WHERE id = judgement AND finished_ms IS NULL) "
      "AND (asked_ms < ? OR (judgement IS NOT NULL AND judgement NOT IN (SELECT id FROM judgements)))",
      now - kResultsKeptMs);
  transaction.commit();
}

}  // namespace opsmith::daemon
