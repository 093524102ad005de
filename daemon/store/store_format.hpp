#pragma once

#include <string_view>

#include "base/sqlite.hpp"

namespace opsmith::daemon {

// The tables of state.db. A released format is never edited: a change appends a migration.

inline constexpr std::string_view kFormat3 = R"(
  CREATE TABLE operator (
    name TEXT PRIMARY KEY, level INTEGER NOT NULL, id INTEGER NOT NULL, enrolled_ms INTEGER NOT NULL,
    result INTEGER REFERENCES attempt, due TEXT CHECK (due IN ('anew', 'retry')));  -- these two are unused
  CREATE TABLE sample (
    operator TEXT NOT NULL REFERENCES operator, number INTEGER NOT NULL,
    result INTEGER REFERENCES attempt,  -- the attempt that counts
    due TEXT CHECK (due IN ('anew', 'retry')),  -- NULL unless it is to be attempted
    cancelled INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (operator, number));
  CREATE TABLE attempt (
    id INTEGER PRIMARY KEY, operator TEXT NOT NULL REFERENCES operator, fingerprint TEXT NOT NULL,
    agent TEXT NOT NULL, model TEXT NOT NULL, backend TEXT NOT NULL, setup TEXT NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('running', 'interrupted', 'finished')),
    started_ms INTEGER NOT NULL, ended_ms INTEGER, verdict TEXT, best_round INTEGER,
    published INTEGER NOT NULL DEFAULT 0, sample INTEGER NOT NULL DEFAULT 1, status TEXT,
    resumable INTEGER NOT NULL DEFAULT 0, optimises INTEGER NOT NULL DEFAULT 0, session TEXT NOT NULL DEFAULT '',
    heard_round INTEGER NOT NULL DEFAULT 0, ended_round INTEGER NOT NULL DEFAULT 0, used_ms INTEGER NOT NULL DEFAULT 0,
    seen_ms INTEGER NOT NULL DEFAULT 0,  -- when it was last active
    idle_ms INTEGER NOT NULL DEFAULT 0);
  CREATE INDEX attempt_by_operator ON attempt (operator);
  CREATE INDEX open_attempt ON attempt (operator) WHERE state = 'running';
  CREATE TABLE round (
    attempt INTEGER NOT NULL REFERENCES attempt, number INTEGER NOT NULL, status TEXT NOT NULL, verdict TEXT NOT NULL,
    agent_end TEXT NOT NULL, ended_ms INTEGER NOT NULL, PRIMARY KEY (attempt, number));
  CREATE TABLE source (
    attempt INTEGER NOT NULL, round INTEGER NOT NULL, path TEXT NOT NULL, content BLOB NOT NULL,
    PRIMARY KEY (attempt, round, path), FOREIGN KEY (attempt, round) REFERENCES round);
  CREATE TABLE spend (
    attempt INTEGER NOT NULL REFERENCES attempt, endpoint TEXT NOT NULL, model TEXT NOT NULL, turns INTEGER NOT NULL,
    input INTEGER NOT NULL, output INTEGER NOT NULL, cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL,
    estimated INTEGER NOT NULL, nano_cost INTEGER NOT NULL, PRIMARY KEY (attempt, endpoint, model))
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

// The digest of the kernel that an attempt started from, if any. That kernel is its round 0.
inline constexpr std::string_view kFormat6 = "ALTER TABLE attempt ADD given TEXT";

inline const base::Schema kStateSchema{.first_version = 3, .scripts = {kFormat3, kFormat4, kFormat5, kFormat6}};

}  // namespace opsmith::daemon
