#include <fmt/core.h>

#include <array>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "daemon/cli/commands.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {
namespace {

struct CommandEntry {
  std::string_view name;
  int (*run)(Arguments);
  std::string_view summary;
};

constexpr auto kCommands = std::to_array<CommandEntry>({
    {"run", run_command, "Have agents write kernels for your operators or a benchmark's, and judge them"},
    {"serve", serve_command, "Run the daemon, under which campaigns share cards and outlive the terminal"},
    {"submit", submit_command, "Hand a campaign to the daemon; it takes the flags of run"},
    {"status", status_command, "Show the campaigns and cards, or one campaign's operators"},
    {"cancel", cancel_command, "End a campaign, or some of its operators"},
    {"pause", pause_command, "Have a campaign start no further attempt"},
    {"resume", resume_command, "Have a paused or interrupted campaign go on"},
    {"retry", retry_command, "Run a campaign's failed or cancelled operators again"},
    {"devices", devices_command, "List cards, add them or drain them"},
    {"report", report_command, "Write a campaign's report.html, or compare two campaigns"},
    {"eval", eval_command, "Judge one candidate against one operator"},
    {"profile", profile_command, "Show where one candidate's time goes, and how to make it faster"},
    {"run-dataset", run_dataset_command, "Judge the solutions to a benchmark's operators"},
    {"export", export_command, "Write campaigns as a training set, or merge sets"},
    {"check", check_command, "Check a training set's files, and describe it"},
    {"import", import_command, "Take in Claude Code's transcripts, and the old script's traces and outputs"},
    {"doctor", doctor_command, "Check that this machine can run a campaign"},
    {"example", example_command, "Run the example campaign, which needs no key or card"},
    {"diagnose", diagnose_command, "Name the phase of a failure in a log, and find cases like it"},
    {"cases", cases_command, "List, add, check and close the cases that diagnosis draws on"},
    {"skills", skills_command, "Install the skills for interactive use, or start a new one"},
    {"try", try_command, "Inside an agent's jail: judge the workspace and print the feedback"},
    {"agent", agent_command, "Inside an agent's jail: the built-in agent"},
    {"worker", worker_command, "Inside a Slurm job: serve runs on its card"},
});

int dispatch(Arguments arguments) {
  const std::string_view name = arguments.empty() ? "" : arguments[0];
  for (const CommandEntry& command : kCommands) {
    if (command.name == name) return command.run(arguments.subspan(1));
  }
  if (name == "--version") {
    fmt::print("opsmith {}\n", OPSMITH_VERSION);
    return kExitDone;
  }
  if (!name.empty() && name != "--help" && name != "-h" && name != "help") {
    throw base::Error("'{}' is not a command; see opsmith --help", name);
  }
  fmt::print("Usage: opsmith COMMAND [--help]\n\n");
  for (const CommandEntry& command : kCommands) fmt::print("  {:13}{}\n", command.name, command.summary);
  return name.empty() ? kExitBadInput : kExitDone;
}

}  // namespace

}  // namespace opsmith::daemon

int main(int count, char** arguments) {
  using namespace opsmith::daemon;
  std::signal(SIGCHLD, SIG_DFL);  // If our parent left it ignored, no child could be waited for.
  try {
    return dispatch({arguments + 1, arguments + count});
  } catch (const std::exception& failure) {
    print_error(failure.what());
    return kExitBadInput;
  }
}
