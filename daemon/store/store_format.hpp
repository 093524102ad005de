#pragma once

#include <array>
#include <string_view>

namespace opsmith::daemon {

// The tables of state.db. A released format is never edited: a change appends a migration.

inline constexpr std::string_view kFormat1 = R"(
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

// An operator's result and `due` move to its samples. Those two columns stay, unused: older SQLite drops none.
inline constexpr std::string_view kFormat2 = R"(
  CREATE TABLE sample (
    operator TEXT NOT NULL REFERENCES operator, number INTEGER NOT NULL,
    result INTEGER REFERENCES attempt, due TEXT CHECK (due IN ('anew', 'retry')), PRIMARY KEY (operator, number));
  INSERT INTO sample SELECT name, 1, result, due FROM operator;
  UPDATE operator SET result = NULL, due = NULL;
  ALTER TABLE attempt ADD sample INTEGER NOT NULL DEFAULT 1;
  ALTER TABLE attempt ADD status TEXT;
  UPDATE attempt SET status = substr(verdict, 12, instr(substr(verdict, 12), '"') - 1);
  UPDATE attempt SET best_round = (SELECT max(number) FROM round WHERE attempt = attempt.id) WHERE state = 'running';
  CREATE TABLE spend (
    attempt INTEGER NOT NULL REFERENCES attempt, endpoint TEXT NOT NULL, model TEXT NOT NULL, turns INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    estimated INTEGER NOT NULL, nano_cost INTEGER NOT NULL, PRIMARY KEY (attempt, endpoint, model))
)";

// What an attempt needs to go on where it was. Those from before cannot.
inline constexpr std::string_view kFormat3 = R"(
  ALTER TABLE sample ADD cancelled INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD resumable INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD optimises INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD session TEXT NOT NULL DEFAULT '';
  ALTER TABLE attempt ADD heard_round INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD ended_round INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD used_ms INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE attempt ADD seen_ms INTEGER NOT NULL DEFAULT 0;  -- its latest sign of life
  ALTER TABLE attempt ADD idle_ms INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX open_attempt ON attempt (operator) WHERE state = 'running'
)";

// The new columns are NULL in rows from before.
inline constexpr std::string_view kFormat4 = R"(
  ALTER TABLE operator ADD file TEXT;  -- this and the next four as it was last made due
  ALTER TABLE operator ADD fingerprint TEXT;
  ALTER TABLE operator ADD precision_rule TEXT;
  ALTER TABLE operator ADD checks TEXT;
  ALTER TABLE operator ADD soc TEXT;
  ALTER TABLE operator ADD dataset_due INTEGER NOT NULL DEFAULT 0;  -- its files in agent_dataset/ may be out of date
  UPDATE operator SET dataset_due = 1 WHERE name IN (SELECT operator FROM attempt WHERE status = 'PASSED');
  ALTER TABLE attempt ADD checks TEXT;
  ALTER TABLE attempt ADD soc TEXT;
  CREATE TABLE best_try (
    attempt INTEGER NOT NULL REFERENCES attempt, round INTEGER NOT NULL, verdict TEXT NOT NULL,
    ended_ms INTEGER NOT NULL, PRIMARY KEY (attempt, round));
  CREATE TABLE best_try_source (  -- until its round is stored
    attempt INTEGER NOT NULL REFERENCES attempt, path TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (attempt, path));
  CREATE TABLE lost (attempt INTEGER NOT NULL)  -- the highest id of a state.db that this one took the place of
)";

inline constexpr std::string_view kFormat5 = "CREATE TABLE latest_run (id INTEGER PRIMARY KEY, info TEXT NOT NULL)";

inline constexpr std::array kMigrations{kFormat1, kFormat2, kFormat3, kFormat4, kFormat5};
/// The earliest format that a read-only Store can show.
inline constexpr size_t kEarliestShownFormat = 3;

}  // namespace opsmith::daemon
