#include "daemon/store/attempt_samples.hpp"

#include <algorithm>

#include "agents/snapshots.hpp"
#include "daemon/store/store_format.hpp"
#include "sandbox/judge/verdict.hpp"
#include "trajectories/samples/redaction.hpp"
#include "trajectories/samples/samples_of_log.hpp"

namespace opsmith::daemon {
namespace {

trajectories::PassingRound read_passing_round(base::Database& state, int64_t attempt, int64_t round,
                                              const sandbox::Verdict& verdict) {
  std::map<std::string, std::string> sources;
  base::Statement source =
      state.query("SELECT path, content FROM source WHERE attempt = ? AND round = ?", attempt, round);
  while (source.next()) sources[source.text(0)] = source.text(1);
  base::Statement earlier = state.query(
      "SELECT max(ended_ms), max(status = 'PASSED') FROM round WHERE attempt = ? AND number < ?", attempt, round);
  earlier.next();
  trajectories::PassingRound pass{.sources = agents::digest_of_sources(std::move(sources)),
                                  .no_sources = agents::digest_of_sources({}),
                                  .was_changed = std::ranges::count(verdict.notes, kChangedAfterTry) > 0,
                                  .started_ms = earlier.integer(0),
                                  .follows_a_pass = earlier.integer(1) != 0};
  if (!pass.was_changed || state.version(kStateSchema) < 4) return pass;
  base::Statement tried = state.query("SELECT ended_ms FROM best_try WHERE attempt = ? AND round = ?", attempt, round);
  if (tried.next()) pass.tried_ms = tried.integer(0);
  return pass;
}

}  // namespace

std::optional<ConversationSpan> ConversationSpan::read(base::Database& state, int64_t attempt) {
  base::Statement row = state.query(R"(
    SELECT name, level, started_ms, r.number, r.verdict, r.ended_ms,
           EXISTS (SELECT 1 FROM round WHERE attempt = a.id AND number > r.number)
    FROM attempt a JOIN operator ON name = a.operator LEFT JOIN round r ON r.attempt = a.id AND r.number = a.best_round
    WHERE a.id = ?)",
                                    attempt);
  if (!row.next()) return std::nullopt;
  ConversationSpan span{{attempt, row.text(0), static_cast<int>(row.integer(1)), row.integer(2)}};
  span.keeps_given_kernel = row.integer(3) == 0 && !row.text(4).empty();
  if (row.integer(3) == 0) return span;
  const sandbox::Verdict verdict = sandbox::parse_verdict(row.text(4));
  if (verdict.passed()) span.pass = read_passing_round(state, attempt, row.integer(3), verdict);
  if (verdict.passed() || row.integer(6) != 0) span.until_ms = row.integer(5);
  return span;
}

std::optional<int64_t> ConversationSpan::start_in(trajectories::Recording& recording) const {
  const std::optional<trajectories::RecordedAttempt> recorded = recording.find_attempt(attempt.id);
  // Before format 4, an id may have been given twice. What is older than the attempt is then the other's.
  if (!recorded) return attempt.started_ms;
  const bool is_own = recorded->operator_name == attempt.operator_name && recorded->started_ms == attempt.started_ms;
  return is_own ? std::optional(INT64_MIN) : std::nullopt;
}

trajectories::AttemptSamples attempt_samples(trajectories::Recording& recording, const ConversationSpan& span,
                                             bool takes_unfinished) {
  const std::optional<int64_t> from_ms = span.start_in(recording);
  if (!from_ms || span.keeps_given_kernel) return {};
  trajectories::ExchangeLog log = recording.read(span.attempt.id, *from_ms, span.until_ms);
  if (!span.pass) return {trajectories::samples_of(log)};
  return trajectories::passing_samples(std::move(log), *span.pass, takes_unfinished);
}

void prepare_to_publish(trajectories::TrainingSample& sample) {
  add_stand_in_system(sample, trajectories::kStandInSystem);
  trajectories::Redactor().redact(sample);
}

}  // namespace opsmith::daemon
