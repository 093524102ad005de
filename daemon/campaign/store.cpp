#include "daemon/campaign/store.hpp"

#include "base/json.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::string_view kFormat1 = R"(
  CREATE TABLE operator (
    name TEXT PRIMARY KEY, level INTEGER NOT NULL, id INTEGER NOT NULL, enrolled_ms INTEGER NOT NULL,
    result INTEGER REFERENCES attempt);  -- the attempt that counts; NULL while pending
  CREATE TABLE attempt (
    id INTEGER PRIMARY KEY, operator TEXT NOT NULL REFERENCES operator, fingerprint TEXT NOT NULL,
    agent TEXT NOT NULL, model TEXT NOT NULL, backend TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('running', 'interrupted', 'finished')),
    started_ms INTEGER NOT NULL, ended_ms INTEGER, verdict TEXT, best_round INTEGER,
    published INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX attempt_by_operator ON attempt (operator);
  CREATE TABLE round (
    attempt INTEGER NOT NULL REFERENCES attempt, number INTEGER NOT NULL, status TEXT NOT NULL, verdict TEXT NOT NULL,
    agent_end TEXT NOT NULL, ended_ms INTEGER NOT NULL, PRIMARY KEY (attempt, number));
  CREATE TABLE source (
    attempt INTEGER NOT NULL, round INTEGER NOT NULL, path TEXT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (attempt, round, path), FOREIGN KEY (attempt, round) REFERENCES round)
)";

int small(const base::Statement& row, int column) {
  return static_cast<int>(row.integer(column));
}

}  // namespace

Store::Store(const fs::path& store_folder) : database_(file_in(store_folder), {kFormat1}) {}

std::vector<StoredOperator> Store::operators() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query(R"(
    SELECT o.level, o.id, o.name, (SELECT count(*) FROM attempt WHERE operator = o.name AND state = 'finished'),
           a.id, a.verdict, a.best_round, (SELECT count(*) FROM round WHERE attempt = a.id), a.started_ms, a.ended_ms,
           a.agent, a.model, a.backend, a.fingerprint, a.published
    FROM operator o LEFT JOIN attempt a ON a.id = o.result ORDER BY o.level, o.id, o.name)");
  std::vector<StoredOperator> operators;
  while (row.next()) {
    operators.push_back({small(row, 0), small(row, 1), row.text(2), small(row, 3), std::nullopt});
    if (row.integer(4) == 0) continue;
    operators.back().result = {.attempt = row.integer(4),
                               .verdict = sandbox::parse_verdict(row.text(5)),
                               .best_round = small(row, 6),
                               .rounds = small(row, 7),
                               .started_ms = row.integer(8),
                               .ended_ms = row.integer(9),
                               .origin = {row.text(10), row.text(11), row.text(12)},
                               .fingerprint = row.text(13),
                               .published = row.integer(14) != 0};
  }
  return operators;
}

int64_t Store::started_ms() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query("SELECT min(enrolled_ms) FROM operator");
  row.next();
  return row.integer(0);
}

void Store::enrol(const Plan& plan, const std::vector<sandbox::Operator>& to_run) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  for (const sandbox::Operator& op : to_run) {
    database_.execute("INSERT INTO operator VALUES (?, ?, ?, ?, NULL) ON CONFLICT (name) DO UPDATE SET result = NULL",
                      op.name, int64_t{plan.level}, int64_t{op.id}, base::now_ms());
  }
  transaction.commit();
}

void Store::recover() {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute(R"(
    UPDATE operator SET result = a.id FROM attempt a JOIN round r ON r.attempt = a.id
    WHERE a.operator = operator.name AND a.state = 'running' AND r.status = 'PASSED')");
  database_.execute(R"(
    UPDATE attempt SET state = 'finished', ended_ms = r.ended_ms, verdict = r.verdict, best_round = r.number
    FROM round r WHERE r.attempt = attempt.id AND attempt.state = 'running' AND r.status = 'PASSED')");
  database_.execute("UPDATE attempt SET state = 'interrupted' WHERE state = 'running'");
  transaction.commit();
}

Result Store::begin_attempt(const sandbox::Operator& op, const Origin& origin) {
  Result result{.started_ms = base::now_ms(), .origin = origin, .fingerprint = op.fingerprint()};
  const std::scoped_lock lock(mutex_);
  database_.execute(
      "INSERT INTO attempt (operator, fingerprint, agent, model, backend, state, started_ms) "
      "VALUES (?, ?, ?, ?, ?, 'running', ?)",
      op.name, result.fingerprint, origin.agent, origin.model, origin.backend, result.started_ms);
  result.attempt = database_.last_insert_id();
  return result;
}

void Store::add_round(int64_t attempt, int number, const sandbox::Judge::Judgement& judgement,
                      const std::string& agent_end) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute("INSERT INTO round VALUES (?, ?, ?, ?, ?, ?)", attempt, int64_t{number},
                    name_of(judgement.verdict.status), base::dump(to_json(judgement.verdict)), agent_end,
                    base::now_ms());
  for (const auto& [path, content] : judgement.candidate) {
    database_.execute("INSERT INTO source VALUES (?, ?, ?, ?)", attempt, int64_t{number}, path, base::Blob{content});
  }
  transaction.commit();
}

void Store::finish_attempt(const Result& result) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute("UPDATE attempt SET state = 'finished', ended_ms = ?, verdict = ?, best_round = ? WHERE id = ?",
                    result.ended_ms, base::dump(to_json(result.verdict)), int64_t{result.best_round}, result.attempt);
  database_.execute("UPDATE operator SET result = ?1 WHERE name = (SELECT operator FROM attempt WHERE id = ?1)",
                    result.attempt);
  transaction.commit();
}

void Store::mark_published(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  database_.execute("UPDATE attempt SET published = 1 WHERE id = ?", attempt);
}

sandbox::Candidate Store::candidate(int64_t attempt, int round) {
  const std::scoped_lock lock(mutex_);
  sandbox::Candidate files;
  base::Statement row =
      database_.query("SELECT path, content FROM source WHERE attempt = ? AND round = ?", attempt, int64_t{round});
  while (row.next()) files[row.text(0)] = row.text(1);
  return files;
}

}  // namespace opsmith::daemon
