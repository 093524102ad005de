#include "agents/loop/loop.hpp"

#include <algorithm>
#include <cstdio>

#include "agents/loop/code_blocks.hpp"
#include "agents/loop/conversation.hpp"
#include "agents/loop/model_client.hpp"
#include "agents/loop/tool.hpp"
#include "agents/providers/dialect.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/candidates/candidate.hpp"
#include "trajectories/wire/chat_messages.hpp"
#include "trajectories/wire/reply.hpp"

namespace opsmith::agents {
namespace {

using base::text_member;
using trajectories::text_block;

constexpr int kMaxTurnsARound = 500;
constexpr int kMaxCutRepliesInARow = 3;
constexpr int64_t kDefaultMaxTokens = 16384;
constexpr int64_t kMaxSummaryTokens = 4096;
constexpr size_t kLeastTranscriptBytes = 1500;
/// Each leaves half as much as the one before.
constexpr int kMaxCompactionsInARow = 5;

constexpr const char* kSummarise =
    "Above is the record of your work so far, which no longer fits in your context. Write the notes that you need to "
    "go on without it: what you learnt about the operator and the API, which files you wrote, what you tried, the "
    "latest error, and your next step. Give only the notes.";

int64_t number_in(const char* variable, int64_t otherwise) {
  const int64_t number = std::strtoll(base::environment_variable(variable).c_str(), nullptr, 10);
  return number > 0 ? number : otherwise;
}

// Providers refuse to take back empty text, or reasoning with nothing after it.
Json without_empty_text(const Json& content) {
  Json blocks = Json::array();
  for (const Json& block : content) {
    if (base::text_member(block, "type") != "text" || !base::trim(base::text_member(block, "text")).empty()) {
      blocks.push_back(block);
    }
  }
  const auto is_reasoning = [](const Json& block) { return text_member(block, "type").ends_with("thinking"); };
  if (!blocks.empty() && std::all_of(blocks.begin(), blocks.end(), is_reasoning))
    blocks.push_back(text_block(kNoContent));
  return blocks;
}

Json answer_cut_call(const Json& call) {
  return {{"type", "tool_result"},
          {"tool_use_id", text_member(call, "id")},
          {"is_error", true},
          {"content",
           "Your reply was cut off at the output limit, inside this call, so the call was not run. Make it again in "
           "shorter steps: for example, Write the first part of a file, and add the rest with Edit."}};
}

void log(const Json& event) {
  std::puts(base::dump(event).c_str());
  std::fflush(stdout);
}

sandbox::Candidate files_in_workspace() try {
  return sandbox::read_candidate(base::environment_variable("OPSMITH_WORKSPACE"));
} catch (const std::exception&) {
  return {};  // The verdict says what is wrong with them.
}

std::string workspace_as_code_blocks() {
  std::string text;
  for (const auto& [path, code] : files_in_workspace())
    text += fmt::format("{}\n```\n{}\n```\n\n", path, base::trim(code));
  return text;
}

class Loop {
 public:
  explicit Loop(const LoopOptions& options)
      : options_(options),
        request_{{"model", options.model},
                 {"max_tokens", number_in("CLAUDE_CODE_MAX_OUTPUT_TOKENS", kDefaultMaxTokens)},
                 {"stream", true},
                 {"system", base::read_file(options.config / "CLAUDE.md")}},
        model_(options.session),
        conversation_(options.config / (options.session + ".json")) {
    // Without tools, a model that is new to the work could not read the files that are there.
    const std::string files = options.text_mode && conversation_.messages().empty() ? workspace_as_code_blocks() : "";
    conversation_.add_prompt(files.empty() ? options.prompt : options.prompt + "\n\nThe files so far:\n\n" + files);
  }

  void work_with_tools() {
    const Toolbox tools({bash_tool(), read_tool(), write_tool(), edit_tool(), glob_tool(), grep_tool(),
                         skill_tool(options_.config / "skills")});
    request_["tools"] = tools.definitions();
    int turn = 0;
    for (; turn < kMaxTurnsARound; ++turn) {
      const Json reply = ask();
      Json results = Json::array();
      for (const Json& block : reply["content"]) {
        if (text_member(block, "type") != "tool_use") continue;
        // Even if it parses: some servers close the JSON of a call that was cut, and half a file would be written.
        const bool is_cut = cut_replies_ > 0 && &block == &reply["content"].back();
        conversation_.save();  // The call may change the sources, and never return.
        results.push_back(is_cut ? answer_cut_call(block) : tools.answer(block));
        conversation_.add("user", Json::array({results.back()}));
        log(Json::array({results.back()}));  // The status page reads it there, and the next call may never return.
      }
      if (results.empty() && may_go_on()) {
        results.push_back(
            text_block("Your reply was cut off at the output limit. Go on from there, in shorter steps."));
        conversation_.add("user", results);
        log(results);
      }
      if (results.empty()) break;
      if (cut_replies_ > kMaxCutRepliesInARow) break;
    }
    if (turn == kMaxTurnsARound) log({{"stopped", fmt::format("a round has at most {} turns", turn)}});
    if (cut_replies_ > kMaxCutRepliesInARow)
      log({{"stopped", fmt::format("{} replies in a row were cut off at the output limit", cut_replies_)}});
    conversation_.save();
  }

  void answer_in_text() {
    const fs::path workspace = base::environment_variable("OPSMITH_WORKSPACE");
    while (true) {
      const Answer answer = read_answer(trajectories::joined_blocks(ask()["content"], "text"), files_in_workspace());
      for (const auto& [path, code] : answer.files) base::write_file(workspace / path, code);
      for (const std::string& path : answer.given_in_part) {
        conversation_.add(
            "user",
            Json::array({text_block("You gave only a part of " + path + ", so it is unchanged. Give files whole.")}));
      }
      if (!may_go_on()) break;
      conversation_.add("user",
                        Json::array({text_block("Your answer was cut off at the output limit. Give the file that "
                                                "was cut off again, whole, and then the remaining ones.")}));
    }
    conversation_.save();
  }

 private:
  bool may_go_on() const { return cut_replies_ > 0 && cut_replies_ <= kMaxCutRepliesInARow; }

  /// Adds the reply to the conversation, which it compacts first if need be.
  Json ask() {
    for (int compactions = 0;; ++compactions) {
      try {
        if (compactions == 0 && is_nearly_full()) throw ContextFull("the context is nearly full");
        return ask_once(compactions > 0);
      } catch (const ContextFull& full) {
        if (compactions == kMaxCompactionsInARow || !compact(compactions)) throw;
        log({{"compacted", full.what()}});
      }
    }
  }

  Json ask_once(bool after_compaction) {
    conversation_.save();
    Json request = request_;
    request["messages"] = conversation_.messages();
    request["messages"].back()["content"].back()["cache_control"] = {{"type", "ephemeral"}};
    Json reply =
        model_.ask(request, after_compaction ? Headers{{"x-claude-code-context-compacted", "auto"}} : Headers());
    log(reply);
    reply["content"] = without_empty_text(reply["content"]);
    if (!reply["content"].empty()) conversation_.add("assistant", reply["content"]);

    const std::string reason = text_member(reply, "stop_reason");
    has_overflowed_ = reason == "model_context_window_exceeded";
    const trajectories::Usage usage = trajectories::read_usage(base::member(reply, "usage"));
    // Some servers give "tool_calls" as the reason for any reply that has one, even if that is cut.
    const bool is_used_up = reason == "tool_use" && usage.output >= request_["max_tokens"].get<int64_t>() &&
                            !reply["content"].empty() && base::member(reply["content"].back(), "input").empty();
    cut_replies_ = has_overflowed_ || reason == "max_tokens" || is_used_up ? cut_replies_ + 1 : 0;
    counted_tokens_ = usage.total();
    counted_messages_ = conversation_.messages().size();
    return reply;
  }

  // Some servers take a history that is too long without a word, and drop its start.
  bool is_nearly_full() const {
    const Json& messages = conversation_.messages();
    int64_t tokens = counted_tokens_;
    for (size_t i = counted_messages_; i < messages.size(); ++i)
      tokens += trajectories::estimate_tokens(base::dump(messages[i]).size());
    const int64_t window = number_in("CLAUDE_CODE_MAX_CONTEXT_TOKENS", 0);
    return messages.size() > 1 && (has_overflowed_ || (window > 0 && tokens > window - window / 8));
  }

  /// Returns false if there is nothing to leave out.
  bool compact(int times_before) {
    if (times_before == 0) {
      if (conversation_.messages().size() == 1 && notes_.empty()) return false;
      // Without tools, the model could not read its files again.
      notes_ =
          options_.text_mode
              ? "Your files so far:\n\n" + workspace_as_code_blocks()
              : "You have been at work on this, and your files are in the workspace. Your notes:\n\n" + summarise();
    } else {
      notes_ = base::printable(base::clip(notes_, notes_.size() / 2));
    }
    conversation_.restart_from(notes_);
    return true;
  }

  // The request for a summary may itself be too long.
  std::string summarise() {
    for (size_t bytes = base::dump(conversation_.messages()).size() / 2; bytes >= kLeastTranscriptBytes; bytes /= 2) {
      const Json request{
          {"model", options_.model},
          {"max_tokens", std::min(kMaxSummaryTokens, request_["max_tokens"].get<int64_t>())},
          {"stream", true},
          {"messages", {{{"role", "user"}, {"content", conversation_.transcript(bytes) + "\n\n" + kSummarise}}}}};
      try {
        const Json reply = model_.ask(request, {{"x-claude-code-request-class", "compaction"}});
        const std::string summary = trajectories::joined_blocks(reply["content"], "text");
        if (base::trim(summary).empty()) break;
        return summary;
      } catch (const ContextFull&) {
        continue;
      }
    }
    return conversation_.transcript(kLeastTranscriptBytes);
  }

  const LoopOptions& options_;
  Json request_;
  ModelClient model_;
  Conversation conversation_;
  std::string notes_;
  int cut_replies_ = 0;
  bool has_overflowed_ = false;
  /// What the provider counted at its latest reply.
  int64_t counted_tokens_ = 0;
  size_t counted_messages_ = 0;
};

}  // namespace

void run_loop(const LoopOptions& options) {
  Loop loop(options);
  options.text_mode ? loop.answer_in_text() : loop.work_with_tools();
}

}  // namespace opsmith::agents
