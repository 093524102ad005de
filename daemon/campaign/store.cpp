#include "daemon/campaign/store.hpp"

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/time.hpp"

namespace opsmith::daemon {
namespace {

constexpr std::string_view kFormat1 = R"(
  CREATE TABLE operator (
    name TEXT PRIMARY KEY, level INTEGER NOT NULL, id INTEGER NOT NULL, enrolled_ms INTEGER NOT NULL,
    result INTEGER REFERENCES attempt,  -- the attempt that counts
    due TEXT CHECK (due IN ('anew', 'retry')));  -- NULL unless it is to be attempted
  CREATE TABLE attempt (
    id INTEGER PRIMARY KEY, operator TEXT NOT NULL REFERENCES operator, fingerprint TEXT NOT NULL,
    agent TEXT NOT NULL, model TEXT NOT NULL, backend TEXT NOT NULL, setup TEXT NOT NULL,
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

Result blank_result(const sandbox::Operator& op, const Plan& plan) {
  return {.started_ms = base::now_ms(),
          .origin = plan.origin,
          .setup = base::digest({plan.setup}),
          .fingerprint = op.fingerprint()};
}

}  // namespace

Store::Store(const fs::path& store_folder) : database_(file_in(store_folder), {kFormat1}) {}

std::vector<StoredOperator> Store::operators() {
  const std::scoped_lock lock(mutex_);
  return select("o.name != ?", "");
}

StoredOperator Store::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  return select("o.name = ?", name).at(0);
}

std::vector<StoredOperator> Store::select(const char* condition, const std::string& value) {
  base::Statement row = database_.query(fmt::format(R"(
    SELECT o.level, o.id, o.name, (SELECT count(*) FROM attempt WHERE operator = o.name AND state = 'finished'),
           a.id, a.verdict, a.best_round, (SELECT count(*) FROM round WHERE attempt = a.id), a.started_ms, a.ended_ms,
           a.agent, a.model, a.backend, a.setup, a.fingerprint, a.published, o.due IS NOT NULL
    FROM operator o LEFT JOIN attempt a ON a.id = o.result WHERE {} ORDER BY o.level, o.id, o.name)",
                                                    condition),
                                        value);
  std::vector<StoredOperator> operators;
  while (row.next()) {
    operators.push_back({small(row, 0), small(row, 1), row.text(2), small(row, 3), row.integer(16) != 0, std::nullopt});
    if (row.integer(4) == 0) continue;
    operators.back().result = {.attempt = row.integer(4),
                               .verdict = sandbox::parse_verdict(row.text(5)),
                               .best_round = small(row, 6),
                               .rounds = small(row, 7),
                               .started_ms = row.integer(8),
                               .ended_ms = row.integer(9),
                               .origin = {row.text(10), row.text(11), row.text(12)},
                               .setup = row.text(13),
                               .fingerprint = row.text(14),
                               .published = row.integer(15) != 0};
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
    database_.execute(
        "INSERT INTO operator VALUES (?1, ?2, ?3, ?4, NULL, 'anew') ON CONFLICT (name) DO UPDATE "
        "SET due = CASE WHEN ?5 THEN 'anew' ELSE coalesce(due, 'retry') END",
        op.name, int64_t{plan.level}, int64_t{op.id}, base::now_ms(), int64_t{plan.repeat == Plan::Repeat::all});
  }
  transaction.commit();
}

void Store::recover() {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute(R"(
    UPDATE operator SET result = a.id, due = NULL FROM attempt a JOIN round r ON r.attempt = a.id
    WHERE a.operator = operator.name AND a.state = 'running' AND r.status = 'PASSED')");
  database_.execute(R"(
    UPDATE attempt SET state = 'finished', ended_ms = r.ended_ms, verdict = r.verdict, best_round = r.number
    FROM round r WHERE r.attempt = attempt.id AND attempt.state = 'running' AND r.status = 'PASSED')");
  database_.execute("UPDATE attempt SET state = 'interrupted' WHERE state = 'running'");
  transaction.commit();
}

std::optional<Result> Store::interrupted_attempt(const sandbox::Operator& op, const Plan& plan) {
  Result result = blank_result(op, plan);
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query(R"(
    SELECT id, started_ms, (SELECT count(*) FROM round WHERE attempt = a.id) FROM attempt a
    WHERE id = (SELECT max(id) FROM attempt WHERE operator = ?) AND state = 'interrupted'
      AND (fingerprint, agent, model, backend, setup) = (?, ?, ?, ?, ?))",
                                        op.name, result.fingerprint, plan.origin.agent, plan.origin.model,
                                        plan.origin.backend, result.setup);
  if (!row.next()) return std::nullopt;
  result.attempt = row.integer(0);
  result.started_ms = row.integer(1);
  result.rounds = small(row, 2);
  return result;
}

Result Store::begin_attempt(const sandbox::Operator& op, const Plan& plan) {
  Result result = blank_result(op, plan);
  const std::scoped_lock lock(mutex_);
  database_.execute(
      "INSERT INTO attempt (operator, fingerprint, agent, model, backend, setup, state, started_ms) "
      "VALUES (?, ?, ?, ?, ?, ?, 'running', ?)",
      op.name, result.fingerprint, plan.origin.agent, plan.origin.model, plan.origin.backend, result.setup,
      result.started_ms);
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

void Store::finish_attempt(const std::string& name, const Result& result) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute("UPDATE attempt SET state = 'finished', ended_ms = ?, verdict = ?, best_round = ? WHERE id = ?",
                    result.ended_ms, base::dump(to_json(result.verdict)), int64_t{result.best_round}, result.attempt);

  const std::optional<Result> standing = select("o.name = ?", name).at(0).result;
  const bool has_verdict = standing && standing->verdict.status != sandbox::Status::infra_error;
  if (!has_verdict || result.verdict.status != sandbox::Status::infra_error) {
    const bool is_retry = database_.query("SELECT 1 FROM operator WHERE name = ? AND due = 'retry'", name).next();
    const bool did_worse = has_verdict && is_retry && standing->origin == result.origin &&
                           standing->fingerprint == result.fingerprint &&
                           !result.verdict.at_least_as_good_as(standing->verdict);
    database_.execute("UPDATE operator SET result = ?, due = NULL WHERE name = ?",
                      did_worse ? standing->attempt : result.attempt, name);
  }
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
