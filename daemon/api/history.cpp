#include "daemon/api/history.hpp"

#include "base/text.hpp"
#include "daemon/store/store_losses.hpp"
#include "sandbox/candidates/solution.hpp"
#include "trajectories/datasets/agent_dataset.hpp"

namespace opsmith::daemon {
namespace {

/// A download has all of it.
constexpr size_t kMostShownOfAMessage = 256 * base::kKiB;

fs::path store_folder_of(const Catalog::Entry& entry) {
  fs::path folder = Plan{.output = entry.output()}.store_folder();
  if (!fs::exists(Store::file_in(folder))) throw NotFound("{} has no store", entry.output().native());
  return folder;
}

const Json& row_named(const Catalog::Entry& entry, const std::string& name) {
  for (const Json& row : entry.overview->rows) {
    if (row.at("name") == name) return row;
  }
  throw NotFound("the campaign has no operator {}", base::headline(name));
}

/// The attempt's samples, or with `whole` all that was said in it.
std::vector<trajectories::TrainingSample> threads_of(const Catalog::Entry& entry, int64_t attempt, bool whole) {
  const fs::path folder = store_folder_of(entry);
  if (lacks_recording(folder)) throw NotFound("{} has been deleted or emptied", (folder / kRecordingFile).native());
  std::optional<ConversationSpan> span = Store(folder, Store::ReadOnly()).conversation_span(attempt);
  if (!span) return {};
  if (whole) span = {span->attempt};
  trajectories::Recording recording(folder / kRecordingFile, trajectories::Recording::ReadOnly());
  return attempt_samples(recording, *span).samples;
}

Json message_json(const trajectories::Message& message) {
  const auto [thinking, text] = message.role == trajectories::Role::assistant
                                    ? trajectories::split_reasoning(message.content)
                                    : std::pair<std::string_view, std::string_view>("", message.content);
  Json calls = Json::array();
  for (const trajectories::ToolCall& call : message.calls)
    calls.push_back({{"name", call.name}, {"arguments", call.arguments}});
  return {{"role", name_of(message.role)},
          {"content", base::clip(text, kMostShownOfAMessage)},
          {"thinking", base::clip(thinking, kMostShownOfAMessage)},
          {"calls", std::move(calls)}};
}

}  // namespace

Json operator_history(const Catalog::Entry& entry, const std::string& name) {
  Json op = row_named(entry, name);
  Store store(store_folder_of(entry), Store::ReadOnly());
  const std::optional<Result> result = store.find(name).result;
  op["verdict"] = result ? Json(to_json(result->verdict)) : Json();
  op["has_solution"] = result && store.candidate(result->attempt, result->best_round).contains(sandbox::kModelFile);
  Json& attempts = op["attempts"] = Json::array();
  for (const StoredAttempt& attempt : store.attempts_of(name)) {
    Json rounds = Json::array();
    for (const auto& [number, verdict, agent_end] : attempt.rounds)
      rounds.push_back({{"number", number}, {"verdict", to_json(verdict)}, {"agent_end", agent_end}});
    attempts.push_back({{"id", attempt.id},
                        {"state", attempt.state},
                        {"model", attempt.origin.model},
                        {"backend", attempt.origin.backend},
                        {"best_round", attempt.best_round},
                        {"rounds", std::move(rounds)}});
  }
  return op;
}

std::string best_solution(const Catalog::Entry& entry, const std::string& name) {
  row_named(entry, name);
  Store store(store_folder_of(entry), Store::ReadOnly());
  const StoredOperator op = store.find(name);
  const sandbox::Candidate files =
      op.result ? store.candidate(op.result->attempt, op.result->best_round) : sandbox::Candidate();
  if (!files.contains(sandbox::kModelFile)) throw NotFound("{} has no candidate", base::headline(name));
  const sandbox::Verdict& verdict = op.result->verdict;
  return sandbox::solution_json(files, op.own_name(),
                                fmt::format("{} (backend: {})", name_of(verdict.status), verdict.backend));
}

Json round_sources(const Catalog::Entry& entry, int64_t attempt, int round) {
  return {{"sources", Store(store_folder_of(entry), Store::ReadOnly()).candidate(attempt, round)}};
}

Json trajectory_page(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole, Paging paging) {
  const std::vector<trajectories::TrainingSample> samples = threads_of(entry, attempt, whole);
  Json page{{"threads", Json::array()}, {"messages", Json::array()}};
  for (const trajectories::TrainingSample& sample : samples) {
    page["threads"].push_back({{"name", sample.is_sub_agent ? sample.agent_type : ""},
                               {"is_sub_agent", sample.is_sub_agent},
                               {"part", sample.part},
                               {"total", sample.messages.size()}});
  }
  for (size_t index = paging.offset; thread < samples.size() && index < paging.end(samples[thread].messages.size());
       ++index)
    page["messages"].push_back(message_json(samples[thread].messages[index]));
  return page;
}

std::string trajectory_file(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole) {
  std::vector<trajectories::TrainingSample> samples = threads_of(entry, attempt, whole);
  if (thread >= samples.size()) throw NotFound("attempt {} has no thread {}", attempt, thread);
  prepare_to_publish(samples[thread]);
  return trajectories::agent_dataset_text(samples[thread]);
}

}  // namespace opsmith::daemon
