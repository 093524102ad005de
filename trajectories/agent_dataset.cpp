#include "trajectories/agent_dataset.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>

#include "trajectories/chat_messages.hpp"
#include "trajectories/threads.hpp"

namespace opsmith::trajectories {
namespace {

constexpr const char* kEnding = "_aug00.json";
constexpr const char* kCompactionBoundary = "[--- context compaction boundary (Claude Code /compact) ---]";

// Agents choose these texts.
std::string safe_in_a_name(std::string text) {
  static const RE2 kUnsafe("[^A-Za-z0-9._-]+", RE2::Latin1);
  RE2::GlobalReplace(&text, kUnsafe, "_");
  return text.empty() ? "unknown" : text.substr(0, 64);
}

std::string sample_of(Recording& recording, const Thread& thread) {
  OrderedJson messages = OrderedJson::array();
  for (const int64_t tip : thread.segment_tips) {
    if (!messages.empty()) messages.push_back({{"role", "system"}, {"content", kCompactionBoundary}});
    for (OrderedJson& message : to_chat_messages(recording.load(tip))) messages.push_back(std::move(message));
  }
  // What the model never answered teaches nothing, and a sample must end with its words.
  while (!messages.empty() && messages.back()["role"] != "assistant") messages.erase(messages.size() - 1);
  if (messages.empty()) return "";
  return base::dump(OrderedJson{{"messages", std::move(messages)}}, 2);
}

}  // namespace

std::map<std::string, std::string> agent_dataset_files(Recording& recording, int64_t attempt,
                                                       const std::string& operator_name, int64_t until_ms) {
  std::vector<ExchangeSummary> exchanges = recording.list(attempt);
  std::erase_if(exchanges, [&](const ExchangeSummary& exchange) { return exchange.started_ms > until_ms; });
  const std::vector<Thread> threads = find_threads(exchanges);
  std::string newest_session;
  std::map<std::string, int> sub_agents;
  for (const Thread& thread : threads) {
    if (thread.is_sub_agent) ++sub_agents[thread.session];
    if (!thread.is_sub_agent) newest_session = thread.session;
  }

  std::map<std::string, std::string> files;
  std::map<std::string, int> numbered;
  for (const Thread& thread : threads) {
    std::string name = operator_name;
    if (thread.session != newest_session) {
      name += "__" + safe_in_a_name(thread.session.substr(0, thread.session.find('-')));
    }
    if (thread.is_sub_agent) {
      const std::string number = sub_agents[thread.session] > 1 ? std::to_string(++numbered[thread.session]) : "";
      name += fmt::format("__sub{}_{}", number, safe_in_a_name(thread.agent_type));
    }
    std::string unique = name;
    for (int copy = 2; files.contains(unique + kEnding); ++copy) unique = fmt::format("{}__{}", name, copy);
    if (std::string sample = sample_of(recording, thread); !sample.empty()) files[unique + kEnding] = std::move(sample);
  }
  return files;
}

bool is_agent_dataset_file_of(const std::string& file_name, const std::string& operator_name) {
  return file_name == operator_name + kEnding ||
         (file_name.starts_with(operator_name + "__") && file_name.ends_with(kEnding));
}

}  // namespace opsmith::trajectories
