#include <algorithm>
#include <utility>

#include "base/json.hpp"
#include "daemon/export/store_reader.hpp"
#include "daemon/store/store_format.hpp"

namespace opsmith::daemon {

std::optional<StoreReader::Outcome> StoreReader::outcome(const Entry& entry) {
  if (entry.attempt == 0 || entry.conversation != entry.attempt) return std::nullopt;
  base::Statement row = state_->query(
      fmt::format("SELECT verdict, sample, operator, fingerprint, agent, model, backend, setup, {} FROM attempt "
                  "WHERE id = ? AND state = 'finished' AND verdict NOT NULL",
                  state_->version(kStateSchema) >= 6 ? "given" : "''"),
      entry.attempt);
  if (!row.next()) return std::nullopt;
  Outcome outcome{sandbox::parse_verdict(row.text(0)), static_cast<int>(row.integer(1))};
  outcome.conditions = {store_.native(), name_of(outcome.verdict.checks), outcome.verdict.soc};
  for (int column = 2; column <= 8; ++column) outcome.conditions.push_back(row.text(column));
  return outcome;
}

std::vector<StoreReader::Step> StoreReader::steps(const Entry& entry) {
  std::vector<Step> steps;
  for (const trajectories::Snapshot& tried : snapshots(entry, trajectories::Snapshot::Kind::any_try)) {
    const Json note = base::parse_json(tried.note, "a recorded try");
    steps.push_back(
        {.verdict = sandbox::parse_verdict(base::dump(base::member(note, "verdict"))), .at_ms = tried.at_ms});
    if (note.contains("case")) steps.back().case_number = static_cast<int>(base::integer_member(note, "case"));
  }
  base::Statement round =
      state_->query("SELECT number, verdict, ended_ms FROM round WHERE attempt = ? ORDER BY number", entry.attempt);
  while (round.next())
    steps.push_back({sandbox::parse_verdict(round.text(1)), round.integer(2), static_cast<int>(round.integer(0))});
  std::ranges::stable_sort(steps, {}, &Step::at_ms);
  return steps;
}

std::vector<trajectories::Trace> StoreReader::traces(const Entry& entry) {
  const std::optional<ConversationSpan> span = ConversationSpan::read(*state_, entry.attempt);
  const std::optional<int64_t> from_ms = recording_ && span ? span->start_in(*recording_) : std::nullopt;
  if (!from_ms) return {};
  return traces_of(recording_->read(entry.attempt, *from_ms),
                   [this](int64_t exchange) { return recording_->draw_of(exchange); });
}

}  // namespace opsmith::daemon
