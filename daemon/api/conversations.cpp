#include "daemon/api/conversations.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/hash.hpp"
#include "base/text.hpp"
#include "daemon/api/logged_results.hpp"
#include "daemon/store/attempt_folder.hpp"
#include "daemon/store/store_losses.hpp"
#include "trajectories/datasets/agent_dataset.hpp"
#include "trajectories/samples/samples_of_log.hpp"
#include "trajectories/samples/threads.hpp"

namespace opsmith::daemon {
namespace {

/// A download has all of it.
constexpr size_t kMostShownOfAMessage = 256 * base::kKiB;

enum class Extent { samples, all_replies, all_messages };

/// A thread ends with its last reply. The results of that reply's calls are in a request that got none, or else only in
/// the agent's log.
void add_unanswered_results(const trajectories::ExchangeLog& log, const fs::path& agent_log,
                            std::vector<trajectories::TrainingSample>& threads) {
  using trajectories::Role;
  std::set<std::string> unanswered;
  for (const trajectories::TrainingSample& thread : threads) {
    if (thread.messages.empty()) continue;
    for (const trajectories::ToolCall& call : thread.messages.back().calls) unanswered.insert(call.id);
  }
  std::map<std::string, trajectories::Message> results = logged_results(agent_log, unanswered);
  trajectories::Turns turns(log);
  for (const trajectories::ExchangeLog::Entry& entry : log.entries) {
    if (entry.reply != 0) continue;
    for (int64_t at = entry.history; at != 0 && turns.at(at).role != Role::assistant;
         at = log.histories.at(at).previous) {
      for (const trajectories::Message& message : turns.at(at).messages) {
        if (message.role == Role::tool) results[message.call_id] = message;
      }
    }
  }
  for (trajectories::TrainingSample& thread : threads) {
    if (thread.messages.empty()) continue;
    const std::vector<trajectories::ToolCall> calls = thread.messages.back().calls;
    for (const trajectories::ToolCall& call : calls) {
      if (results.contains(call.id)) thread.messages.push_back(results.at(call.id));
    }
  }
}

std::vector<trajectories::TrainingSample> threads_of(const Catalog::Entry& entry, int64_t attempt, Extent extent) {
  const fs::path folder = store_folder_of(entry);
  if (lacks_recording(folder)) throw NotFound("{} has been deleted or emptied", (folder / kRecordingFile).native());
  const std::optional<ConversationSpan> span = Store(folder, Store::ReadOnly()).conversation_span(attempt);
  if (!span) return {};
  trajectories::Recording recording(folder / kRecordingFile, trajectories::Recording::ReadOnly());
  if (extent == Extent::samples) return attempt_samples(recording, *span).samples;
  const std::optional<int64_t> from_ms = span->start_in(recording);
  if (!from_ms) return {};
  const trajectories::ExchangeLog log = recording.read(attempt, *from_ms, INT64_MAX);
  std::vector<trajectories::TrainingSample> threads = trajectories::samples_of(log);
  if (extent == Extent::all_messages)
    add_unanswered_results(log, folder / attempt_folder_name(span->attempt.operator_name, attempt) / "agent.log",
                           threads);
  return threads;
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

Json trajectory_page(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole, Paging paging) {
  const std::vector<trajectories::TrainingSample> samples =
      threads_of(entry, attempt, whole ? Extent::all_messages : Extent::samples);
  Json page{{"threads", Json::array()}, {"messages", Json::array()}};
  for (const trajectories::TrainingSample& sample : samples) {
    page["threads"].push_back({{"id", fmt::format("{}-{}-{}", sample.started_ms, sample.agent, sample.part)},
                               {"name", sample.is_sub_agent ? sample.agent_type : ""},
                               {"is_sub_agent", sample.is_sub_agent},
                               {"part", sample.part},
                               {"total", sample.messages.size()}});
  }
  // A compaction moves threads in the list and rewrites the end of one, so a reader must know that its start holds.
  std::string before;
  std::string through;
  for (size_t index = 0; thread < samples.size() && index < paging.end(samples[thread].messages.size()); ++index) {
    const trajectories::Message& message = samples[thread].messages[index];
    through = base::digest({through, message.content, message.calls.empty() ? message.call_id : message.calls[0].id});
    if (index < paging.offset) {
      before = through;
    } else {
      page["messages"].push_back(message_json(message));
    }
  }
  page["digest_before"] = before;
  page["digest"] = through;
  return page;
}

std::string trajectory_file(const Catalog::Entry& entry, int64_t attempt, size_t thread, bool whole) {
  std::vector<trajectories::TrainingSample> samples =
      threads_of(entry, attempt, whole ? Extent::all_replies : Extent::samples);
  if (thread >= samples.size()) throw NotFound("attempt {} has no thread {}", attempt, thread);
  prepare_to_publish(samples[thread]);
  return trajectories::agent_dataset_text(samples[thread]);
}

Json attempt_tries(const Catalog::Entry& entry, int64_t attempt) {
  std::multimap<int64_t, Json> by_time;
  for (const trajectories::TrainingSample& thread : threads_of(entry, attempt, Extent::all_messages)) {
    for (auto reply = thread.messages.begin(); reply != thread.messages.end(); ++reply) {
      for (const trajectories::ToolCall& call : reply->calls) {
        const std::string command = base::text_member(Json::parse(call.arguments, nullptr, false), "command");
        if (reply->is_copied || !base::contains(command, "opsmith try")) continue;
        const auto result = std::ranges::find(reply, thread.messages.end(), call.id, &trajectories::Message::call_id);
        const Json shown =
            result == thread.messages.end() ? Json() : Json(base::clip(result->content, kMostShownOfAMessage));
        by_time.emplace(reply->at_ms, Json{{"at_ms", reply->at_ms}, {"command", command}, {"result", shown}});
      }
    }
  }
  Json tries = Json::array();
  for (auto& [at_ms, each] : by_time) tries.push_back(std::move(each));
  return {{"tries", std::move(tries)}};
}

}  // namespace opsmith::daemon
