#include "daemon/store/store.hpp"

#include <algorithm>
#include <cmath>

#include "base/hash.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "daemon/attempt/speed.hpp"
#include "daemon/store/round_verdict.hpp"
#include "daemon/store/store_format.hpp"

namespace opsmith::daemon {
namespace {

constexpr double kNano = 1e9;
constexpr const char* kHighestAttempt =
    "max((SELECT coalesce(max(id), 0) FROM attempt), (SELECT coalesce(max(attempt), 0) FROM lost))";
/// The latest attempt at sample ?2 of operator ?1, if it can go on.
constexpr const char* kCutOffAttempt =
    "id = (SELECT max(id) FROM attempt WHERE operator = ?1 AND sample = ?2) AND state != 'finished' AND resumable";

// A spoiled sample stands before failed ones, so that the operator shows that it will run again.
bool stands_for_operator_before(const StoredSample& one, const StoredSample& other) {
  const auto rank = [](const StoredSample& sample) {
    return std::tuple(!sample.due, sample.result->verdict.passed(), !sample.is_finished());
  };
  if (rank(one) != rank(other)) return rank(one) > rank(other);
  return improves_on(one.result->verdict, other.result->verdict);
}

int small(const base::Statement& row, int column) {
  return static_cast<int>(row.integer(column));
}

Result blank_result(const Task& task, const Plan& plan) {
  return {.sample = task.sample,
          .started_ms = base::now_ms(),
          .origin = plan.origin,
          .setup = base::digest({plan.setup}),
          .fingerprint = task.op.fingerprint(),
          .given_digest = task.op.given ? task.op.given->digest : ""};
}

bool does_worse(const sandbox::Verdict& retried, const sandbox::Verdict& standing) {
  return retried.passed() && standing.passed() ? improves_on(standing, retried)
                                               : !retried.at_least_as_good_as(standing);
}

}  // namespace

std::string name_of(GivenFate fate) {
  return fate == GivenFate::kept ? "kept" : fate == GivenFate::changed ? "changed" : "";
}

GivenFate parse_given_fate(const std::string& name) {
  return name == "kept" ? GivenFate::kept : name == "changed" ? GivenFate::changed : GivenFate::none_given;
}

int StoredOperator::passed_samples() const {
  return static_cast<int>(std::ranges::count_if(
      samples, [](const StoredSample& sample) { return sample.is_finished() && sample.result->verdict.passed(); }));
}

Store::Store(const fs::path& store_folder) : database_(file_in(store_folder), kStateSchema) {
  has_changed_elsewhere();
}

Store::Store(const fs::path& store_folder, ReadOnly) : database_(base::Database::read_only(file_in(store_folder))) {
  if (database_.version(kStateSchema) == 0)
    throw base::Error("{} is empty; restore it from a copy", file_in(store_folder).native());
  has_given_column_ = database_.version(kStateSchema) >= 6;
}

bool Store::predates_thorough_checks(const fs::path& store_folder) {
  if (!fs::exists(file_in(store_folder))) return false;
  base::Database database = base::Database::read_only(file_in(store_folder));
  const size_t version = database.version(kStateSchema);
  const char* query = version < 4 ? "SELECT 1 FROM attempt"
                                  : "SELECT 1 FROM attempt WHERE checks IS NULL AND NOT EXISTS "
                                    "(SELECT 1 FROM operator WHERE checks = 'thorough')";
  return version > 0 && database.query(query).next();
}

std::vector<StoredOperator> Store::operators() {
  std::vector<StoredOperator> operators;
  for_each_operator([&](StoredOperator&& op) { operators.push_back(std::move(op)); });
  return operators;
}

void Store::for_each_operator(const std::function<void(StoredOperator&&)>& take) {
  const std::scoped_lock lock(mutex_);
  select("o.name != ?", "", take);
}

size_t Store::operator_count() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query("SELECT count(*) FROM operator");
  row.next();
  return static_cast<size_t>(row.integer(0));
}

StoredOperator Store::find(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  std::vector<StoredOperator> found;
  select("o.name = ?", name, [&](StoredOperator&& op) { found.push_back(std::move(op)); });
  return std::move(found.at(0));
}

void Store::select(const char* condition, const std::string& value, const std::function<void(StoredOperator&&)>& take) {
  base::Statement row = database_.query(fmt::format(R"(
    SELECT o.level, o.id, o.name,
           (SELECT count(*) FROM attempt WHERE operator = o.name AND state = 'finished' AND status != 'INFRA_ERROR'),
           count(a.id), max((SELECT count(*) + 1 FROM round WHERE attempt = a.id AND number > 0)), min(a.started_ms + a.idle_ms),
           EXISTS (SELECT 1 FROM spend JOIN attempt t ON t.id = spend.attempt WHERE t.operator = o.name)
    FROM operator o LEFT JOIN attempt a ON a.operator = o.name AND a.state = 'running'
    WHERE {} GROUP BY o.name ORDER BY o.level, o.id, o.name)",
                                                    condition),
                                        value);
  while (row.next()) {
    StoredOperator op{small(row, 0), small(row, 1), row.text(2), small(row, 3)};
    if (small(row, 4) > 0) op.open = {small(row, 4), small(row, 5), row.integer(6)};
    add_samples(op);
    if (row.integer(7) != 0) op.spend = spend_where("operator", op.name);
    take(std::move(op));
  }
}

void Store::add_samples(StoredOperator& op) {
  base::Statement row = database_.frequent_query(fmt::format(R"(
    SELECT s.number, s.due IS NOT NULL, a.id, a.verdict, a.best_round,
           (SELECT count(*) FROM round WHERE attempt = a.id AND number > 0),
           a.started_ms, a.ended_ms, a.agent, a.model, a.backend, a.setup, a.fingerprint, a.published,
           a.idle_ms, s.cancelled, s.due IS 'anew',
           EXISTS (SELECT 1 FROM round WHERE attempt = a.id AND instr(verdict, '"passes_benchmark_checks":true')),
           EXISTS (SELECT 1 FROM round WHERE attempt = a.id AND number = 0), {}
    FROM sample s LEFT JOIN attempt a ON a.id = s.result WHERE s.operator = ? ORDER BY s.number)",
                                                             has_given_column_ ? "a.given" : "NULL"),
                                                 op.name);
  while (row.next()) {
    StoredSample& sample = op.samples.emplace_back(StoredSample{small(row, 0), row.integer(1) != 0});
    op.due |= sample.due;
    op.cancelled |= sample.cancelled = row.integer(15) != 0;
    sample.is_superseded = row.integer(16) != 0;
    if (row.integer(2) == 0) continue;
    sample.result = {.attempt = row.integer(2),
                     .sample = sample.number,
                     .verdict = sandbox::parse_verdict(row.text(3)),
                     .best_round = small(row, 4),
                     .rounds = small(row, 5),
                     .started_ms = row.integer(6),
                     .ended_ms = row.integer(7),
                     .origin = {row.text(8), row.text(9), row.text(10)},
                     .setup = row.text(11),
                     .fingerprint = row.text(12),
                     .published = row.integer(13) != 0,
                     .idle_ms = row.integer(14)};
    sample.result->passed_benchmark_checks = row.integer(17) != 0 || sample.result->verdict.passes_benchmark_checks();
    if (row.integer(18) != 0) sample.result->given_fate = small(row, 4) == 0 ? GivenFate::kept : GivenFate::changed;
    // What the user's own kernel gets right is no credit to the model.
    if (sample.result->given_fate == GivenFate::kept)
      sample.result->passed_benchmark_checks = sample.result->verdict.passed();
    sample.result->given_digest = row.text(19);
  }
  const StoredSample* best = nullptr;
  for (const StoredSample& sample : op.samples) {
    if (sample.result && (best == nullptr || stands_for_operator_before(sample, *best))) best = &sample;
  }
  if (best != nullptr) op.result = best->result;
}

template <typename Value>
agents::Spend Store::spend_where(const char* column, const Value& value) {
  base::Statement row = database_.frequent_query(fmt::format(R"(
    SELECT sum(turns), sum(input), sum(output), sum(cache_read), sum(cache_write), max(estimated), sum(nano_cost)
    FROM spend JOIN attempt a ON a.id = spend.attempt WHERE a.{} = ?)",
                                                             column),
                                                 value);
  row.next();
  return {row.integer(0),
          {row.integer(1), row.integer(2), row.integer(3), row.integer(4), row.integer(5) != 0},
          static_cast<double>(row.integer(6)) / kNano};
}

int64_t Store::started_ms() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query("SELECT min(enrolled_ms) FROM operator");
  row.next();
  return row.integer(0);
}

std::set<std::string> Store::answering_endpoints() {
  const std::scoped_lock lock(mutex_);
  std::set<std::string> names;
  base::Statement row = database_.query("SELECT DISTINCT endpoint FROM spend WHERE turns > 0");
  while (row.next()) names.insert(row.text(0));
  return names;
}

std::optional<std::string> Store::latest_run() {
  const std::scoped_lock lock(mutex_);
  if (!database_.query("SELECT 1 FROM sqlite_master WHERE name = 'latest_run'").next()) return std::nullopt;
  base::Statement row = database_.query("SELECT info FROM latest_run");
  return row.next() ? std::optional(row.text(0)) : std::nullopt;
}

void Store::save_latest_run(const std::string& json) {
  const std::scoped_lock lock(mutex_);
  database_.execute("INSERT INTO latest_run VALUES (1, ?1) ON CONFLICT (id) DO UPDATE SET info = ?1 WHERE info != ?1",
                    json);
}

bool Store::has_changed_elsewhere() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query("PRAGMA data_version");
  row.next();
  return std::exchange(seen_version_, row.integer(0)) != row.integer(0);
}

void Store::register_tasks(const Plan& plan, const std::vector<Task>& to_run) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  const int64_t anew = plan.repeat == Plan::Repeat::all ? 1 : 0;
  std::set<std::string_view> registered;
  for (const auto& [op, sample] : to_run) {
    if (registered.insert(op.key).second) register_operator(op, plan.criteria);
    database_.execute(
        "INSERT INTO sample (operator, number, due) VALUES (?1, ?2, 'anew') ON CONFLICT (operator, number) DO UPDATE "
        "SET cancelled = 0, due = CASE WHEN ?3 THEN 'anew' ELSE coalesce(due, 'retry') END",
        op.key, int64_t{sample}, anew);
    if (anew != 0) database_.execute("UPDATE attempt SET resumable = 0 WHERE operator = ?", op.key);
  }
  for (const PlannedOperator& op : plan.operators) {
    if (!database_.query("SELECT 1 FROM sample WHERE operator = ? AND number > ?", op.key, int64_t{plan.samples})
             .next())
      continue;
    database_.execute(R"(
      DELETE FROM sample WHERE operator = ?1 AND number > ?2 AND (?3 OR due IS 'anew' OR NOT EXISTS (
        SELECT 1 FROM attempt WHERE id = result AND status != 'INFRA_ERROR' AND fingerprint = ?4)))",
                      op.key, int64_t{plan.samples}, anew, op.fingerprint());
    database_.execute("UPDATE sample SET due = NULL, cancelled = 0 WHERE operator = ? AND number > ?", op.key,
                      int64_t{plan.samples});
  }
  transaction.commit();
}

void Store::register_operator(const PlannedOperator& op, const Criteria& criteria) {
  const std::string fingerprint = op.fingerprint();
  database_.execute(R"(
    INSERT INTO operator (name, level, id, enrolled_ms, file, fingerprint, precision_rule, checks, soc)
    VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT (name) DO UPDATE
    SET file = ?5, fingerprint = ?6, precision_rule = ?7, checks = ?8, soc = ?9)",
                    op.key, int64_t{op.level}, int64_t{op.id}, base::now_ms(), op.file.native(), fingerprint,
                    criteria.precision_rule, name_of(criteria.checks), criteria.soc);
  StoredOperator stored{.name = op.key};
  add_samples(stored);
  for (const StoredSample& sample : stored.samples) {
    const std::optional<Result>& result = sample.result;
    if (!result || (result->fingerprint == fingerprint && op.accepts_start(result->given_digest) &&
                    criteria.matches(Criteria::of(result->verdict))))
      continue;
    database_.execute("UPDATE sample SET due = 'anew' WHERE operator = ? AND number = ?", op.key,
                      int64_t{sample.number});
    database_.execute("UPDATE operator SET dataset_due = 1 WHERE name = ?", op.key);
  }
}

void Store::make_due(const std::vector<Task>& tasks) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  for (const auto& [op, sample] : tasks) {
    database_.execute("UPDATE sample SET cancelled = 0, due = coalesce(due, 'retry') WHERE operator = ? AND number = ?",
                      op.key, int64_t{sample});
  }
  transaction.commit();
}

void Store::cancel(const std::set<std::string>& keys) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  for (const std::string& key : keys) {
    database_.execute(R"(
      UPDATE sample SET due = NULL, cancelled = 0 WHERE operator = ? AND due = 'retry'
        AND EXISTS (SELECT 1 FROM attempt WHERE id = result AND status != 'INFRA_ERROR'))",
                      key);
    database_.execute("UPDATE sample SET cancelled = 1 WHERE operator = ? AND due IS NOT NULL", key);
  }
  transaction.commit();
}

void Store::mark_interrupted(const std::string& key, int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  const auto change = [&](const char* statement) {
    database_.execute(fmt::format(fmt::runtime(statement),
                                  "attempt.operator = ?1 AND attempt.state = 'running' AND ?2 IN (0, attempt.id)"),
                      key, attempt);
  };
  change(R"(
    UPDATE attempt SET ended_ms = max(seen_ms, r.ended_ms), status = r.status, verdict = r.verdict, published = 0
    FROM round r WHERE {} AND r.attempt = attempt.id AND r.number = attempt.best_round AND r.status = 'PASSED')");
  change(R"(
    UPDATE sample SET result = attempt.id, due = CASE WHEN optimises THEN 'retry' END, cancelled = 0 FROM attempt
    WHERE {} AND attempt.status = 'PASSED' AND attempt.operator = sample.operator AND attempt.sample = sample.number)");
  change(R"(
    UPDATE attempt SET state = CASE WHEN status = 'PASSED' AND NOT optimises THEN 'finished' ELSE 'interrupted' END
    WHERE {})");
  transaction.commit();
}

std::string Store::changes_since_cut_off(const Task& task, const Plan& plan) {
  const Result now = blank_result(task, plan);
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query(
      fmt::format(
          "SELECT fingerprint, agent, model, backend, setup, checks IS 'thorough', soc, given FROM attempt WHERE {}",
          kCutOffAttempt),
      task.op.key, int64_t{task.sample});
  if (!row.next()) return "";
  std::vector<std::string> changes;
  const auto contrast = [&](const std::string& its, const std::string& ours) {
    if (its != ours) changes.push_back(fmt::format("it had {}, and this run has {}", its, ours));
  };
  if (row.text(0) != now.fingerprint) changes.emplace_back("the operator has changed");
  if (!task.op.accepts_start(row.text(7))) changes.emplace_back("it did not start from this kernel");
  contrast(Origin{row.text(1), row.text(2), row.text(3)}.describe(), plan.origin.describe());
  if (row.text(4) != now.setup)
    changes.emplace_back("it had another --agent-command, --profile, --layout, --sampling or --precision");
  // The setup covers the precision rule.
  const Criteria its{plan.criteria.precision_rule,
                     row.integer(5) != 0 ? sandbox::Checks::thorough : sandbox::Checks::benchmark, row.text(6)};
  contrast(its.flags_unlike(plan.criteria), plan.criteria.flags_unlike(its));
  return base::join(changes, "; ");
}

std::optional<Unfinished> Store::reopen_attempt(const Task& task, const Plan& plan) {
  if (!changes_since_cut_off(task, plan).empty()) return std::nullopt;
  Unfinished unfinished{blank_result(task, plan)};
  Result& result = unfinished.result;
  const std::scoped_lock lock(mutex_);
  {
    base::Statement row = database_.query(fmt::format(R"(
      SELECT id, started_ms, best_round, idle_ms + max(0, ?3 - seen_ms), session, heard_round, ended_round, used_ms
      FROM attempt WHERE {})",
                                                      kCutOffAttempt),
                                          task.op.key, int64_t{task.sample}, base::now_ms());
    if (!row.next()) return std::nullopt;
    result.attempt = row.integer(0);
    result.started_ms = row.integer(1);
    result.best_round = small(row, 2);
    result.idle_ms = row.integer(3);
    unfinished.progress = {row.text(4), small(row, 5), small(row, 6), row.integer(7)};
  }
  database_.execute("UPDATE attempt SET state = 'running', idle_ms = ?, seen_ms = ?, optimises = ? WHERE id = ?",
                    result.idle_ms, base::now_ms(), int64_t{plan.optimises()}, result.attempt);
  base::Statement round =
      database_.query("SELECT number, verdict FROM round WHERE attempt = ? ORDER BY number", result.attempt);
  while (round.next()) {
    const int number = small(round, 0);
    // Named, since GCC 12 miscompiles the assignment of a braced list to a conditional expression.
    sandbox::Judge::Judgement& judged = number == 0 ? unfinished.given.emplace() : unfinished.rounds.emplace_back();
    judged.verdict = sandbox::parse_verdict(round.text(1));
    judged.candidate = sources_of(result.attempt, number);
  }
  result.rounds = static_cast<int>(unfinished.rounds.size());
  // Cut off before its kernel was judged, it goes on with none if this run has none.
  if (!unfinished.given && !task.op.given)
    database_.execute("UPDATE attempt SET given = NULL WHERE id = ?", result.attempt);
  unfinished.spend = spend_where("id", result.attempt);
  unfinished.best_try = best_try(result.attempt, result.rounds + 1);
  return unfinished;
}

std::optional<sandbox::Judge::Judgement> Store::best_try(int64_t attempt, int round) {
  base::Statement row =
      database_.query("SELECT verdict FROM best_try WHERE attempt = ? AND round = ?", attempt, int64_t{round});
  if (!row.next()) return std::nullopt;
  sandbox::Judge::Judgement tried{.verdict = sandbox::parse_verdict(row.text(0))};
  base::Statement source = database_.query("SELECT path, content FROM best_try_source WHERE attempt = ?", attempt);
  while (source.next()) tried.candidate[source.text(0)] = source.text(1);
  return tried;
}

Result Store::begin_attempt(const Task& task, const Plan& plan) {
  Result result = blank_result(task, plan);
  const std::scoped_lock lock(mutex_);
  database_.execute(fmt::format(R"(
    INSERT INTO attempt (id, operator, sample, fingerprint, agent, model, backend, setup, state, started_ms, seen_ms,
                         resumable, optimises, checks, soc, given)
    VALUES ({} + 1, ?1, ?2, ?3, ?4, ?5, ?6, ?7, 'running', ?8, ?8, 1, ?9, ?10, ?11, nullif(?12, '')))",
                                kHighestAttempt),
                    task.op.key, int64_t{task.sample}, result.fingerprint, plan.origin.agent, plan.origin.model,
                    plan.origin.backend, result.setup, result.started_ms, int64_t{plan.optimises()},
                    name_of(plan.criteria.checks), plan.criteria.soc, result.given_digest);
  result.attempt = database_.last_insert_id();
  return result;
}

void Store::add_round(int64_t attempt, int number, const sandbox::Judge::Judgement& judgement,
                      const std::string& agent_end, bool is_best) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute("INSERT INTO round VALUES (?, ?, ?, ?, ?, ?)", attempt, int64_t{number},
                    name_of(judgement.verdict.status), base::dump(round_verdict_json(judgement.verdict)), agent_end,
                    base::now_ms());
  for (const auto& [path, content] : judgement.candidate) {
    database_.execute("INSERT INTO source VALUES (?, ?, ?, ?)", attempt, int64_t{number}, path, base::Blob{content});
  }
  database_.execute("UPDATE attempt SET seen_ms = ? WHERE id = ?", base::now_ms(), attempt);
  if (is_best) database_.execute("UPDATE attempt SET best_round = ? WHERE id = ?", int64_t{number}, attempt);
  database_.execute("DELETE FROM best_try_source WHERE attempt = ?", attempt);
  transaction.commit();
}

void Store::keep_best_try(int64_t attempt, int round, const sandbox::Judge::Judgement& judgement) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute("REPLACE INTO best_try VALUES (?, ?, ?, ?)", attempt, int64_t{round},
                    base::dump(round_verdict_json(judgement.verdict)), base::now_ms());
  database_.execute("DELETE FROM best_try_source WHERE attempt = ?", attempt);
  for (const auto& [path, content] : judgement.candidate)
    database_.execute("INSERT INTO best_try_source VALUES (?, ?, ?)", attempt, path, base::Blob{content});
  transaction.commit();
}

void Store::add_charge(int64_t attempt, const agents::Charge& charge, const std::optional<Progress>& progress) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  if (progress) write_progress(attempt, *progress);
  const trajectories::Usage& usage = charge.spend.usage;
  database_.execute(R"(
    INSERT INTO spend VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (attempt, endpoint, model) DO UPDATE
    SET turns = turns + ?4, input = input + ?5, output = output + ?6, cache_read = cache_read + ?7,
        cache_write = cache_write + ?8, estimated = estimated | ?9, nano_cost = nano_cost + ?10)",
                    attempt, charge.endpoint, charge.model, charge.spend.turns, usage.input, usage.output,
                    usage.cache_read, usage.cache_write, int64_t{usage.estimated},
                    static_cast<int64_t>(std::llround(charge.spend.cost * kNano)));
  transaction.commit();
}

void Store::note_progress(int64_t attempt, const Progress& progress) {
  const std::scoped_lock lock(mutex_);
  write_progress(attempt, progress);
}

void Store::write_progress(int64_t attempt, const Progress& progress) {
  database_.execute(
      "UPDATE attempt SET session = ?, heard_round = ?, ended_round = ?, used_ms = ?, seen_ms = ? WHERE id = ?",
      progress.session, int64_t{progress.heard_round}, int64_t{progress.ended_round}, progress.used_ms, base::now_ms(),
      attempt);
}

void Store::finish_attempt(const std::string& name, const Result& result) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  database_.execute(
      "UPDATE attempt SET state = 'finished', ended_ms = ?, status = ?, verdict = ?, best_round = ?, published = 0 "
      "WHERE id = ?",
      result.ended_ms, name_of(result.verdict.status), base::dump(to_json(result.verdict)), int64_t{result.best_round},
      result.attempt);

  StoredOperator op{.name = name};
  add_samples(op);
  std::optional<Result> standing;
  for (const StoredSample& sample : op.samples) {
    if (sample.number == result.sample) standing = sample.result;
  }
  const bool has_verdict = standing && standing->verdict.status != sandbox::Status::infra_error;
  if (!has_verdict || result.verdict.status != sandbox::Status::infra_error) {
    const bool is_retry = database_
                              .query("SELECT 1 FROM sample WHERE operator = ? AND number = ? AND due = 'retry'", name,
                                     int64_t{result.sample})
                              .next();
    const bool did_worse = has_verdict && is_retry && standing->origin == result.origin &&
                           standing->fingerprint == result.fingerprint && does_worse(result.verdict, standing->verdict);
    database_.execute("UPDATE sample SET result = ?, due = NULL, cancelled = 0 WHERE operator = ? AND number = ?",
                      did_worse ? standing->attempt : result.attempt, name, int64_t{result.sample});
  }
  transaction.commit();
}

void Store::mark_published(const StoredOperator& op) {
  const std::scoped_lock lock(mutex_);
  base::Transaction transaction(database_);
  for (const StoredSample& sample : op.samples) {
    if (sample.result) database_.execute("UPDATE attempt SET published = 1 WHERE id = ?", sample.result->attempt);
  }
  transaction.commit();
}

bool Store::is_dataset_due(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return database_.frequent_query("SELECT 1 FROM operator WHERE name = ? AND dataset_due", key).next();
}

void Store::set_dataset_due(const std::string& key, bool is_due) {
  const std::scoped_lock lock(mutex_);
  database_.execute("UPDATE operator SET dataset_due = ?1 WHERE name = ?2 AND dataset_due != ?1", int64_t{is_due}, key);
}

int64_t Store::highest_attempt() {
  const std::scoped_lock lock(mutex_);
  base::Statement row = database_.query(fmt::format("SELECT {}", kHighestAttempt));
  row.next();
  return row.integer(0);
}

void Store::skip_attempts(int64_t highest) {
  const std::scoped_lock lock(mutex_);
  database_.execute("INSERT INTO lost VALUES (?)", highest);
}

std::map<int64_t, int64_t> Store::attempt_starts() {
  const std::scoped_lock lock(mutex_);
  std::map<int64_t, int64_t> starts;
  base::Statement row = database_.query("SELECT id, started_ms FROM attempt");
  while (row.next()) starts[row.integer(0)] = row.integer(1);
  return starts;
}

void Store::forbid_resuming(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  database_.execute("UPDATE attempt SET resumable = 0 WHERE id = ? AND resumable AND state != 'finished'", attempt);
}

std::optional<ConversationSpan> Store::conversation_span(int64_t attempt) {
  const std::scoped_lock lock(mutex_);
  return ConversationSpan::read(database_, attempt);
}

std::vector<StoredAttempt> Store::attempts_of(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  std::vector<StoredAttempt> attempts;
  base::Statement row = database_.query(
      "SELECT id, state, agent, model, backend, best_round, sample FROM attempt WHERE operator = ? ORDER BY id", key);
  while (row.next()) {
    attempts.push_back(
        {row.integer(0), row.text(1), {row.text(2), row.text(3), row.text(4)}, small(row, 5), small(row, 6)});
    base::Statement round = database_.query(
        "SELECT number, verdict, agent_end, ended_ms FROM round WHERE attempt = ? ORDER BY number", attempts.back().id);
    while (round.next())
      attempts.back().rounds.push_back(
          {small(round, 0), sandbox::parse_verdict(round.text(1)), round.text(2), round.integer(3)});
  }
  return attempts;
}

sandbox::Candidate Store::candidate(int64_t attempt, int round) {
  const std::scoped_lock lock(mutex_);
  return sources_of(attempt, round);
}

sandbox::Candidate Store::sources_of(int64_t attempt, int round) {
  sandbox::Candidate files;
  base::Statement row =
      database_.query("SELECT path, content FROM source WHERE attempt = ? AND round = ?", attempt, int64_t{round});
  while (row.next()) files[row.text(0)] = row.text(1);
  return files;
}

}  // namespace opsmith::daemon
