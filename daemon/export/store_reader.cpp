#include "daemon/export/store_reader.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/attempt/speed.hpp"
#include "daemon/import/batch_report.hpp"
#include "daemon/store/store.hpp"
#include "daemon/store/store_format.hpp"
#include "daemon/store/store_losses.hpp"
#include "sandbox/operators/agent_task_files.hpp"
#include "sandbox/operators/benchmark.hpp"
#include "trajectories/samples/samples_of_log.hpp"

namespace opsmith::daemon {

using trajectories::Snapshot;

namespace {

/// Any measurement stands before any estimate.
double merit_of(const sandbox::Verdict& verdict) {
  if (!verdict.passed()) return 0;
  if (verdict.speedup) return 2 + *verdict.speedup;
  return verdict.estimate ? 1 + 1 / (1 + verdict.estimate->microseconds) : 1;
}

void mark_as_given(const StoreReader::Version& given, std::vector<StoreReader::Version>& versions) {
  for (StoreReader::Version& version : versions) {
    const bool both_pass = given.verdict->passed() && version.verdict && version.verdict->passed();
    version.is_as_given = version.files == given.files || (both_pass && !improves_on(*version.verdict, *given.verdict));
  }
}

std::vector<sandbox::NamedOperator> operators_still_in(const fs::path& benchmark) try {
  if (benchmark.empty()) return {};
  return sandbox::name_operators(sandbox::list_benchmark(benchmark, "--benchmark-dir"));
} catch (const base::Error&) {
  return {};  // It has moved.
}

}  // namespace

void take_verdict(const sandbox::Verdict& verdict, trajectories::Provenance& origin) {
  const sandbox::CaseCounts& cases = verdict.cases;
  const sandbox::DerivedCounts& derived = verdict.derived_cases;
  origin.status = name_of(verdict.status);
  origin.backend = verdict.backend;
  origin.sandbox = verdict.sandbox;
  origin.precision_rule = verdict.precision_rule;
  origin.checks = name_of(verdict.checks);
  origin.soc = verdict.soc;
  origin.language = verdict.language;
  origin.speedup = verdict.speedup;
  origin.estimate.reset();
  if (verdict.estimate) origin.estimate = {verdict.estimate->microseconds, verdict.estimate->floor_microseconds};
  origin.cases_passed = cases.passed;
  origin.cases_failed = cases.failed;
  origin.totals = {cases.total, cases.skipped, cases.by_float64, derived.total, derived.passed, derived.refused};
  origin.message = gist(verdict);
  std::set<std::string> skips;
  for (const sandbox::CaseFinding& skip : verdict.skips) skips.insert(base::headline(skip.message));
  origin.skips.assign(skips.begin(), skips.end());
  origin.hazards = verdict.hazards;
  origin.notes.clear();
  // Verdicts used to have their hazards among the notes.
  for (const std::string& note : verdict.notes) {
    const bool is_hazard = verdict.soc.empty() && base::contains(note, "can pass here and fail on the chip");
    (is_hazard ? origin.hazards : origin.notes).push_back(note);
  }
}

StoreReader::StoreReader(const fs::path& output)
    : store_(output / ".opsmith"), benchmark_(BatchReport::of(output).benchmark) {
  if (::access(store_.c_str(), R_OK | X_OK) != 0) base::throw_errno("read", store_.native());
  if (fs::exists(Store::file_in(store_))) state_.emplace(base::Database::read_only(Store::file_in(store_)));
  if (state_ && state_->version(kStateSchema) == 0) state_.reset();
  if (state_) staleness_.emplace(*state_, benchmark_);
  if (!lacks_recording(store_)) recording_.emplace(store_ / kRecordingFile, trajectories::Recording::ReadOnly());
}

std::vector<StoreReader::Entry> StoreReader::entries(std::vector<std::string>& warnings) {
  std::vector<Entry> entries;
  if (state_) {
    base::Statement row = state_->query(
        "SELECT a.id, name, level, started_ms, verdict, agent FROM attempt a JOIN operator ON name = a.operator "
        "WHERE state != 'running' ORDER BY a.id DESC");
    while (row.next()) {
      const std::string key = row.text(1);
      const sandbox::Verdict verdict = row.text(4).empty() ? sandbox::Verdict() : sandbox::parse_verdict(row.text(4));
      entries.push_back({this, key.substr(key.rfind('/') + 1), static_cast<int>(row.integer(2)), row.integer(0),
                         row.text(5) == kImportedAgent ? 0 : row.integer(0), row.integer(3), merit_of(verdict)});
    }
  }
  if (!recording_ && !entries.empty()) {
    warnings.push_back(fmt::format("{} has been deleted or emptied; restore it from a copy to export conversations",
                                   (store_ / kRecordingFile).native()));
  }
  add_imported(entries);
  if (const size_t orphans = add_orphans(entries); orphans > 0) {
    warnings.push_back(
        fmt::format("{} lacks the verdicts of {} in {}; restore it from a copy, or give --verdict unjudged",
                    Store::file_in(store_).native(), base::count_of(orphans, "attempt"), kRecordingFile));
  }
  return entries;
}

size_t StoreReader::add_orphans(std::vector<Entry>& entries) {
  const size_t before = entries.size();
  for (const trajectories::RecordedAttempt& attempt :
       recording_ ? recording_->attempts() : std::vector<trajectories::RecordedAttempt>()) {
    const bool is_known =
        state_ && state_
                      ->frequent_query("SELECT 1 FROM attempt WHERE id = ? AND (? = '' OR started_ms = ?)", attempt.id,
                                       attempt.operator_name, attempt.started_ms)
                      .next();
    const std::string name = attempt.operator_name.empty() ? "unknown" : fs::path(attempt.operator_name).filename();
    if (!is_known) entries.push_back({this, name, attempt.level, 0, attempt.id, attempt.started_ms});
  }
  return entries.size() - before;
}

// What an old output folder holds is the work of the operator's last session.
void StoreReader::add_imported(std::vector<Entry>& entries) {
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

trajectories::Provenance StoreReader::provenance(const Entry& entry) {
  trajectories::Provenance origin{entry.name, entry.level, benchmark_.filename(), kImportedAgent};
  origin.started_ms = entry.started_ms;
  if (entry.attempt == 0) {
    origin.model = recording_->model_of(entry.conversation);
    if (entry.conversation > 0) origin.agent.clear();
    if (entry.conversation < 0) origin.benchmark = recording_->benchmark_of_imported(entry.conversation);
    return origin;
  }
  base::Statement row = state_->query(R"(
    SELECT agent, model, backend, verdict, EXISTS (SELECT 1 FROM round WHERE attempt = id AND number = 0), best_round
    FROM attempt WHERE id = ?)",
                                      entry.attempt);
  row.next();
  origin.agent = row.text(0);
  origin.model = row.text(1);
  origin.backend = row.text(2);
  if (origin.model.empty() && recording_) origin.model = recording_->model_of(entry.conversation);
  if (!row.text(3).empty()) take_verdict(sandbox::parse_verdict(row.text(3)), origin);
  if (row.integer(4) != 0) origin.given_kernel = name_of(row.integer(5) == 0 ? GivenFate::kept : GivenFate::changed);
  origin.stale = staleness_->of(entry.attempt);
  return origin;
}

trajectories::AttemptSamples StoreReader::samples(const Entry& entry, bool takes_unfinished) {
  if (!recording_ || entry.conversation == 0) return {};
  if (entry.conversation != entry.attempt) return {samples_of(recording_->read(entry.conversation))};
  return attempt_samples(*recording_, ConversationSpan::read(*state_, entry.attempt).value(), takes_unfinished);
}

std::vector<Snapshot> StoreReader::snapshots(const Entry& entry, Snapshot::Kind kind) {
  const auto from_ms =
      recording_ ? ConversationSpan::read(*state_, entry.attempt)->start_in(*recording_) : std::nullopt;
  if (!from_ms) return {};
  std::vector<Snapshot> found = recording_->snapshots(entry.attempt, kind);
  // An import records its task before it begins the attempt.
  if (entry.conversation == entry.attempt)
    std::erase_if(found, [&](const Snapshot& snapshot) { return snapshot.at_ms < *from_ms; });
  return found;
}

std::vector<StoreReader::Version> StoreReader::versions(const Entry& entry) {
  std::vector<Version> versions;
  if (entry.attempt == 0) return versions;
  for (Snapshot& tried : snapshots(entry, Snapshot::Kind::failed_try))
    versions.push_back({std::move(tried.files), std::nullopt, std::move(tried.note), tried.at_ms});
  base::Statement round =
      state_->query("SELECT number, verdict, ended_ms FROM round WHERE attempt = ? ORDER BY number", entry.attempt);
  std::optional<Version> given;
  while (round.next()) {
    Version version{{}, sandbox::parse_verdict(round.text(1)), "", round.integer(2)};
    sandbox::Verdict without_notes = *version.verdict;
    without_notes.notes.clear();
    version.feedback = feedback(without_notes);
    base::Statement source = state_->query("SELECT path, content FROM source WHERE attempt = ? AND round = ?",
                                           entry.attempt, round.integer(0));
    while (source.next()) version.files[source.text(0)] = source.text(1);
    if (round.integer(0) == 0) given = version;
    versions.push_back(std::move(version));
  }
  if (given) mark_as_given(*given, versions);
  std::ranges::stable_sort(versions, {}, &Version::at_ms);
  return versions;
}

std::optional<trajectories::Sources> StoreReader::task(const Entry& entry, const fs::path& benchmark) {
  if (std::vector<Snapshot> recorded = snapshots(entry, Snapshot::Kind::task); !recorded.empty())
    return std::move(recorded[0].files);
  for (const auto& [name, level, op] : operators_still_in(benchmark.empty() ? benchmark_ : benchmark)) {
    if (level == entry.level && op.name == entry.name &&
        state_->query("SELECT 1 FROM attempt WHERE id = ? AND fingerprint = ?", entry.attempt, op.fingerprint()).next())
      return sandbox::agent_task_files(op);
  }
  return std::nullopt;
}

}  // namespace opsmith::daemon
