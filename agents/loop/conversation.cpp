#include "agents/loop/conversation.hpp"

#include <algorithm>
#include <set>

#include "agents/drivers/driver.hpp"
#include "base/text.hpp"
#include "trajectories/wire/chat_messages.hpp"

namespace opsmith::agents {
namespace {

using base::text_member;

std::string as_text(const Json& message) {
  std::string text = "[" + text_member(message, "role") + "]\n";
  for (const Json& block : base::member(message, "content")) {
    const std::string type = text_member(block, "type");
    if (type == "text") text += text_member(block, "text") + '\n';
    if (type == "tool_use") text += text_member(block, "name") + ' ' + base::dump(base::member(block, "input")) + '\n';
    if (type == "tool_result") text += trajectories::tool_result_text(base::member(block, "content")) + '\n';
  }
  return text;
}

/// Only the latest reply can have any.
Json results_for_open_calls(const Json& messages) {
  Json results = Json::array();
  std::set<std::string> answered;
  for (auto message = messages.rbegin(); message != messages.rend(); ++message) {
    for (const Json& block : base::member(*message, "content")) {
      const std::string type = text_member(block, "type");
      if (type == "tool_result") answered.insert(text_member(block, "tool_use_id"));
      if (type != "tool_use" || answered.contains(text_member(block, "id"))) continue;
      results.push_back({{"type", "tool_result"},
                         {"tool_use_id", text_member(block, "id")},
                         {"is_error", true},
                         {"content", trajectories::kInterruptedCall}});
    }
    if (text_member(*message, "role") == "assistant") break;
  }
  return results;
}

}  // namespace

Conversation::Conversation(fs::path file) : file_(std::move(file)) {
  if (!fs::exists(file_)) return;
  const Json saved = base::parse_json(base::read_file(file_), file_.native());
  first_prompt_ = text_member(saved, "first_prompt");
  latest_prompt_ = text_member(saved, "latest_prompt");
  messages_ = base::array_member(saved, "messages");
  if (const Json results = results_for_open_calls(messages_); !results.empty()) add("user", results);
}

void Conversation::add_prompt(const std::string& prompt) {
  if (prompt != kGoOn && prompt != kStopRepeating) (first_prompt_.empty() ? first_prompt_ : latest_prompt_) = prompt;
  const Json block = trajectories::text_block(prompt);
  // It is there already if the model could not be reached the last time.
  if (messages_.empty() || messages_.back()["role"] != "user" || messages_.back()["content"].back() != block)
    add("user", Json::array({block}));
}

void Conversation::add(const char* role, const Json& blocks) {
  if (messages_.empty() || messages_.back()["role"] != role) {
    messages_.push_back({{"role", role}, {"content", Json::array()}});
  }
  for (const Json& block : blocks) messages_.back()["content"].push_back(block);
}

void Conversation::save() const {
  base::write_atomically(
      file_,
      base::dump(Json{{"first_prompt", first_prompt_}, {"latest_prompt", latest_prompt_}, {"messages", messages_}}));
}

std::string Conversation::transcript(size_t bytes) const {
  constexpr size_t kShortestMessage = 300;
  std::vector<std::string> parts;
  // The first may hold the notes of an earlier compaction.
  const std::string first = base::clip(as_text(messages_.front()), bytes / 4);
  size_t left = bytes - std::min(bytes, first.size());
  for (size_t index = messages_.size() - 1; index > 0 && left >= kShortestMessage; --index) {
    parts.push_back(base::clip(as_text(messages_[index]), std::max(left / 4, kShortestMessage)));
    left -= std::min(left, parts.back().size());
  }
  if (parts.size() + 1 < messages_.size()) parts.emplace_back("[earlier messages are left out]\n");
  parts.push_back(first);
  std::reverse(parts.begin(), parts.end());
  return base::printable(base::join(parts, "\n"));
}

void Conversation::restart_from(const std::string& notes) {
  messages_ = Json::array();
  for (const std::string& text : {first_prompt_, notes, latest_prompt_}) {
    if (!text.empty()) add("user", Json::array({trajectories::text_block(text)}));
  }
}

}  // namespace opsmith::agents
