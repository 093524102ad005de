#include "daemon/export/staleness.hpp"

#include <fmt/core.h>

#include "daemon/store/store_format.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::daemon {
namespace {

/// Empty if it has moved, or cannot be read.
std::string fingerprint_on_disk(const fs::path& path) try {
  return sandbox::open_operator(path).fingerprint();
} catch (const std::exception&) {
  return "";
}

}  // namespace

std::string Staleness::of(int64_t attempt) {
  base::Statement row = state_.frequent_query(
      "SELECT name, level, a.fingerprint, verdict FROM attempt a JOIN operator ON name = a.operator WHERE a.id = ?",
      attempt);
  row.next();
  const auto [entry, is_new] = by_operator_.try_emplace(row.text(0));
  if (is_new) entry->second = read_current(row.text(0), static_cast<int>(row.integer(1)));
  const Current& current = entry->second;
  if (row.text(2) != current.fingerprint) return "stale, since the operator has changed";
  if (row.text(3).empty()) return "";
  const sandbox::Verdict verdict = sandbox::parse_verdict(row.text(3));
  const std::string flags = current.criteria ? current.criteria->flags_unlike(Criteria::of(verdict)) : "";
  if (!flags.empty()) return "stale, since the operator is now judged with " + flags;
  return passed_by_slowness(verdict) ? "with a case skipped for slowness" : "";
}

// The operator's own file knows best, then what it was last made due with, and then its latest attempt.
Staleness::Current Staleness::read_current(const std::string& key, int level) {
  Current current;
  base::Statement latest =
      state_.query("SELECT fingerprint, verdict FROM attempt WHERE operator = ? ORDER BY id DESC", key);
  while (!current.criteria && latest.next()) {
    if (current.fingerprint.empty()) current.fingerprint = latest.text(0);
    if (!latest.text(1).empty()) current.criteria = Criteria::of(sandbox::parse_verdict(latest.text(1)));
  }
  fs::path path = benchmark_ / fmt::format("level{}", level) / fs::path(key).filename();
  if (std::error_code absent; !fs::is_directory(path, absent)) path += ".py";
  if (state_.version(kStateSchema) >= 4) {
    base::Statement due = state_.query(
        "SELECT file, fingerprint, precision_rule, checks = 'thorough', soc FROM operator WHERE name = ? AND file NOT "
        "NULL",
        key);
    if (due.next()) {
      path = due.text(0);
      const sandbox::Checks checks = due.integer(3) != 0 ? sandbox::Checks::thorough : sandbox::Checks::benchmark;
      current = {due.text(1), Criteria{due.text(2), checks, due.text(4)}};
    }
  }
  if (std::string now = path.is_absolute() ? fingerprint_on_disk(path) : ""; !now.empty())
    current.fingerprint = std::move(now);
  return current;
}

}  // namespace opsmith::daemon
