#include "daemon/harvest/archive.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/harvest/batch_report.hpp"
#include "sandbox/judge/handout.hpp"
#include "trajectories/samples_of_log.hpp"

namespace opsmith::daemon {
namespace {

using trajectories::Snapshot;

/// Of state.db: the latest that these queries were written for. Every earlier one has what they read.
constexpr size_t kLatestStateFormat = 3;

}  // namespace

Archive::Archive(const fs::path& output) : benchmark_(BatchReport::of(output).benchmark) {
  const fs::path store = output / ".opsmith";
  if (::access(store.c_str(), R_OK | X_OK) != 0) base::throw_errno("read", store.native());
  if (fs::exists(store / "state.db")) state_.emplace(base::Database::read_only(store / "state.db"));
  if (state_ && state_->version(kLatestStateFormat) == 0) state_.reset();
  if (fs::exists(store / "recording.db"))
    recording_.emplace(store / "recording.db", trajectories::Recording::ReadOnly());
}

std::vector<Archive::Entry> Archive::entries() {
  std::vector<Entry> entries;
  if (state_) {
    base::Statement row = state_->query(
        "SELECT a.id, name, level, started_ms, verdict, agent FROM attempt a JOIN operator ON name = a.operator "
        "WHERE state != 'running' ORDER BY a.id DESC");
    while (row.next()) {
      const std::string key = row.text(1);
      const sandbox::Verdict verdict = row.text(4).empty() ? sandbox::Verdict() : sandbox::parse_verdict(row.text(4));
      entries.push_back({this, key.substr(key.rfind('/') + 1), static_cast<int>(row.integer(2)), row.integer(0),
                         row.text(5) == kImportedAgent ? 0 : row.integer(0), row.integer(3),
                         verdict.passed() ? 1 + verdict.speedup.value_or(0) : 0});
    }
  }
  add_imported(entries);
  return entries;
}

// What an old output folder holds is the work of the operator's last session.
void Archive::add_imported(std::vector<Entry>& entries) {
  if (!recording_) return;
  std::multimap<std::string, size_t> judged;
  for (size_t index = 0; index < entries.size(); ++index) {
    if (entries[index].conversation == 0) judged.emplace(entries[index].name, index);
  }
  const std::vector<trajectories::ImportedSession> sessions = recording_->imported();
  for (auto session = sessions.rbegin(); session != sessions.rend(); ++session) {
    const auto [first, last] = judged.equal_range(session->operator_name);
    const auto latest = std::find_if(first, last, [&](const auto& entry) {
      return session->level < 0 || entries[entry.second].level == session->level;
    });
    if (latest != last && entries[latest->second].conversation == 0) {
      entries[latest->second].conversation = session->attempt;
      entries[latest->second].started_ms = session->started_ms;
    } else {
      entries.push_back({this, session->operator_name, session->level, 0, session->attempt, session->started_ms});
    }
  }
}

trajectories::Provenance Archive::provenance(const Entry& entry) {
  trajectories::Provenance origin{entry.name, entry.level, benchmark_.filename(), kImportedAgent};
  origin.started_ms = entry.started_ms;
  if (entry.attempt == 0) {
    origin.model = recording_->model_of(entry.conversation);
    origin.benchmark = recording_->benchmark_of_imported(entry.conversation);
    return origin;
  }
  base::Statement row = state_->query("SELECT agent, model, backend, verdict FROM attempt WHERE id = ?", entry.attempt);
  row.next();
  origin.agent = row.text(0);
  origin.model = row.text(1);
  origin.backend = row.text(2);
  if (origin.model.empty() && recording_) origin.model = recording_->model_of(entry.conversation);
  if (row.text(3).empty()) return origin;
  const sandbox::Verdict verdict = sandbox::parse_verdict(row.text(3));
  origin.status = name_of(verdict.status);
  origin.backend = verdict.backend;
  origin.sandbox = verdict.sandbox;
  origin.precision_rule = verdict.precision_rule;
  origin.speedup = verdict.speedup;
  origin.cases_passed = verdict.cases.passed;
  origin.cases_failed = verdict.cases.failed;
  origin.message = gist(verdict);
  return origin;
}

std::vector<trajectories::Sample> Archive::samples(const Entry& entry) {
  if (!recording_ || entry.conversation == 0) return {};
  int64_t until_ms = INT64_MAX;
  if (entry.conversation > 0) {
    // Rounds after a pass's best made nothing better.
    base::Statement row = state_->query(
        "SELECT r.ended_ms FROM attempt a JOIN round r ON r.attempt = a.id AND r.number = a.best_round "
        "WHERE a.id = ? AND (r.status = 'PASSED' OR EXISTS (SELECT 1 FROM round WHERE attempt = a.id AND number > "
        "r.number))",
        entry.attempt);
    if (row.next()) until_ms = row.integer(0);
  }
  return samples_of(recording_->read(entry.conversation, until_ms));
}

std::vector<Archive::Version> Archive::versions(const Entry& entry) {
  std::vector<Version> versions;
  if (entry.attempt == 0) return versions;
  if (recording_) {
    for (Snapshot& tried : recording_->snapshots(entry.attempt, Snapshot::Kind::failed_try))
      versions.push_back({std::move(tried.files), std::nullopt, std::move(tried.note), tried.at_ms});
  }
  base::Statement round =
      state_->query("SELECT number, verdict, ended_ms FROM round WHERE attempt = ? ORDER BY number", entry.attempt);
  while (round.next()) {
    Version version{{}, sandbox::parse_verdict(round.text(1)), "", round.integer(2)};
    sandbox::Verdict without_notes = *version.verdict;
    without_notes.notes.clear();
    version.feedback = feedback(without_notes);
    base::Statement source = state_->query("SELECT path, content FROM source WHERE attempt = ? AND round = ?",
                                           entry.attempt, round.integer(0));
    while (source.next()) version.files[source.text(0)] = source.text(1);
    versions.push_back(std::move(version));
  }
  std::ranges::stable_sort(versions, {}, &Version::at_ms);
  return versions;
}

std::optional<trajectories::Sources> Archive::task(const Entry& entry, const fs::path& benchmark) {
  if (recording_) {
    std::vector<Snapshot> recorded = recording_->snapshots(entry.attempt, Snapshot::Kind::task);
    if (!recorded.empty()) return std::move(recorded[0].files);
  }
  const fs::path level = (benchmark.empty() ? benchmark_ : benchmark) / fmt::format("level{}", entry.level);
  if (std::error_code absent; !fs::is_directory(level, absent)) return std::nullopt;
  for (const sandbox::Operator& op : sandbox::list_operators(level)) {
    if (op.name == entry.name &&
        state_->query("SELECT 1 FROM attempt WHERE id = ? AND fingerprint = ?", entry.attempt, op.fingerprint()).next())
      return sandbox::handout(op);
  }
  return std::nullopt;
}

}  // namespace opsmith::daemon
