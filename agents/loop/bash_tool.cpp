#include <algorithm>

#include "agents/loop/tool.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "sandbox/jail/process.hpp"

namespace opsmith::agents {
namespace {

constexpr int64_t kLongestWaitMs = 3'600'000;

std::string run_bash(const Json& arguments) {
  const std::chrono::milliseconds limit(
      std::clamp<int64_t>(base::integer_member(arguments, "timeout", kLongestWaitMs), 1, kLongestWaitMs));
  const std::string command = base::text_member(arguments, "command");
  if (command.find('\0') != std::string::npos)
    throw base::Error("The command holds a NUL, which bash cannot be given.");
  const sandbox::Outcome outcome = sandbox::run_process(
      {{"/bin/bash", "-c", command}, sandbox::current_environment(), fs::current_path()}, {.time_limit = limit});
  std::string output = base::printable(base::trim(outcome.output));  // An error's text would end at a NUL.
  if (outcome.succeeded()) return output;
  if (outcome.end == sandbox::Outcome::End::exited) throw base::Error("Exit code {}\n{}", outcome.code, output);
  throw base::Error("The command {}\n{}", outcome.describe_end(), output);
}

}  // namespace

Tool bash_tool() {
  return {"Bash",
          "Runs a bash command and returns its output. Each command starts in the workspace, in a new shell.",
          {{"command", "string", "The command to run", true},
           {"description", "string", "What the command does, in a few words"},
           {"timeout", "integer", "Milliseconds before it is killed; an hour by default and at most"}},
          run_bash};
}

}  // namespace opsmith::agents
