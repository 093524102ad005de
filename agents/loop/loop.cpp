#include "agents/loop/loop.hpp"

#include <cstdio>

#include "agents/loop/model_client.hpp"
#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr int kMaxTurnsARound = 500;
constexpr int kDefaultMaxTokens = 16384;

Json text_block(const std::string& text) {
  return {{"type", "text"}, {"text", text}};
}

/// Only ever appended to, because providers bind thinking signatures and caches to the history before them.
class Conversation {
 public:
  explicit Conversation(fs::path file)
      : file_(std::move(file)),
        messages_(fs::exists(file_) ? base::parse_json(base::read_file(file_), file_.native()) : Json::array()) {}

  const Json& messages() const { return messages_; }

  void add(const char* role, const Json& blocks) {
    if (messages_.empty() || messages_.back()["role"] != role) {
      messages_.push_back({{"role", role}, {"content", Json::array()}});
    }
    for (const Json& block : blocks) messages_.back()["content"].push_back(block);
  }

  /// Call only when every tool call has its result, so that a resumed history is always valid.
  void save() const { base::write_atomically(file_, base::dump(messages_)); }

 private:
  fs::path file_;
  Json messages_;
};

// Providers refuse to take empty text back.
Json without_empty_text(const Json& content) {
  Json blocks = Json::array();
  for (const Json& block : content) {
    if (base::text_member(block, "type") != "text" || !base::trim(base::text_member(block, "text")).empty()) {
      blocks.push_back(block);
    }
  }
  return blocks;
}

void log(const Json& event) {
  std::puts(base::dump(event).c_str());
  std::fflush(stdout);
}

}  // namespace

void run_loop(const LoopOptions& options) {
  const Toolbox tools({bash_tool(), read_tool(), write_tool(), edit_tool(), glob_tool(), grep_tool(),
                       skill_tool(options.config / "skills")});
  const long max_tokens = std::strtol(base::environment_variable("CLAUDE_CODE_MAX_OUTPUT_TOKENS").c_str(), nullptr, 10);
  Json request{{"model", options.model},
               {"max_tokens", max_tokens > 0 ? max_tokens : kDefaultMaxTokens},
               {"stream", true},
               {"system", base::read_file(options.config / "CLAUDE.md")},
               {"tools", tools.definitions()}};
  ModelClient model(options.session);
  Conversation conversation(options.config / (options.session + ".json"));
  conversation.add("user", Json::array({text_block(options.prompt)}));

  for (int turn = 0; turn < kMaxTurnsARound; ++turn) {
    conversation.save();
    request["messages"] = conversation.messages();
    request["messages"].back()["content"].back()["cache_control"] = {{"type", "ephemeral"}};
    const Json reply = model.ask(request);
    log(reply);
    const Json content = without_empty_text(reply["content"]);
    if (!content.empty()) conversation.add("assistant", content);

    Json results = Json::array();
    for (const Json& block : content) {
      if (base::text_member(block, "type") == "tool_use") results.push_back(tools.answer(block));
    }
    if (results.empty() && base::text_member(reply, "stop_reason") == "max_tokens") {
      results.push_back(text_block("Your reply was cut off at the output limit. Go on from there, in shorter steps."));
    }
    if (results.empty()) break;
    log(results);
    conversation.add("user", results);
  }
  conversation.save();
}

}  // namespace opsmith::agents
