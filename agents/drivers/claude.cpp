#include "agents/drivers/driver.hpp"
#include "agents/drivers/program_files.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

constexpr const char* kAnHour = "3600000";

class ClaudeDriver : public Driver {
 public:
  ClaudeDriver(ProgramFiles program, std::string model) : program_(std::move(program)), model_(std::move(model)) {}

  std::vector<fs::path> files() const override { return program_.readable; }

  sandbox::Command command(const Turn& turn) const override {
    sandbox::Command command{program_.command};
    // A prompt that began with a dash would be taken for a flag.
    const std::string prompt = turn.prompt.starts_with('-') ? "\n" + turn.prompt : turn.prompt;
    command.arguments.insert(
        command.arguments.end(),
        {"-p", prompt, "--output-format", "stream-json", "--verbose",  //
         turn.resume ? "--resume" : "--session-id", turn.session,
         // The jail is the permission system.
         "--dangerously-skip-permissions",
         // Nothing in the workspace is ever a setting.
         "--setting-sources", turn.project.empty() ? "user" : "project,local", "--strict-mcp-config",  //
         "--tools", "Bash,Read,Write,Edit,Glob,Grep,Skill,Agent"});
    if (!model_.empty()) command.arguments.insert(command.arguments.end(), {"--model", model_});

    command.environment = {
        {"CLAUDE_CONFIG_DIR", turn.config},
        {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"},
        {"CLAUDE_CODE_GATEWAY_HINT_HEADERS", "1"},  // Tells sub-agents and compactions from the main thread.
        {"CLAUDE_CODE_ATTRIBUTION_HEADER", "0"},    // Keeps a billing line out of the system prompt.
        {"CLAUDE_CODE_RETRY_WATCHDOG", "1"},        // Otherwise three 529s end the run.
        {"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1"},
        {"CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"},
        {"CLAUDE_CODE_DISABLE_BUNDLED_SKILLS", "1"},
        {"ENABLE_TOOL_SEARCH", "false"},
        // The gateway holds a request for as long as no endpoint can take it.
        {"API_TIMEOUT_MS", kAnHour},
        {"CLAUDE_STREAM_IDLE_TIMEOUT_MS", kAnHour},
        // `opsmith try` may wait for a compiler and a card.
        {"BASH_DEFAULT_TIMEOUT_MS", kAnHour},
        {"BASH_MAX_TIMEOUT_MS", kAnHour},
    };
    return command;
  }

  std::vector<std::string> version_command() const override {
    std::vector<std::string> words = program_.command;
    words.emplace_back("--version");
    return words;
  }

  bool found_no_conversation(const sandbox::Outcome& outcome) const override {
    return !outcome.succeeded() && base::contains(outcome.output, "No conversation found");
  }

 private:
  ProgramFiles program_;
  std::string model_;
};

}  // namespace

std::unique_ptr<Driver> make_claude_driver(const std::string& program, const Provider& provider) {
  const auto found = base::find_program(program);
  if (!found) {
    throw base::Error(
        "--claude-bin: no program '{}' was found; run npm install -g @anthropic-ai/claude-code, give its path, or use "
        "--agent anthropic",
        program);
  }
  return std::make_unique<ClaudeDriver>(locate_program_files(*found), provider.model);
}

}  // namespace opsmith::agents
