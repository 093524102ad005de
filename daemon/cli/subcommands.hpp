#pragma once

#include <span>
#include <string_view>

#include "base/error.hpp"
#include "daemon/cli/flags.hpp"
#include "daemon/exit_codes.hpp"

namespace opsmith::daemon {

struct Subcommand {
  std::string_view name;
  std::string_view summary;
  /// Declares its flags, parses the arguments and acts.
  int (*run)(Flags&, Arguments);
};

/// Runs the one that the first argument names, or lists them.
inline int run_subcommand(std::string_view command, std::span<const Subcommand> choices, Arguments arguments) {
  const std::string_view name = arguments.empty() ? "" : arguments[0];
  for (const Subcommand& choice : choices) {
    if (choice.name != name) continue;
    Flags flags(fmt::format("{} {}", command, name), std::string(choice.summary) + '.');
    return choice.run(flags, arguments.subspan(1));
  }
  if (!name.empty() && name != "--help" && name != "-h" && name != "help")
    throw base::Error("'{0}' is not a command of opsmith {1}; see opsmith {1} --help", name, command);
  fmt::print("Usage: opsmith {} COMMAND [--help]\n\n", command);
  for (const Subcommand& choice : choices) fmt::print("  {:11}{}\n", choice.name, choice.summary);
  return name.empty() ? kExitBadInput : kExitDone;
}

}  // namespace opsmith::daemon
