#pragma once

#include <optional>

#include "daemon/campaign/plan.hpp"
#include "daemon/cli/judge_flags.hpp"

namespace opsmith::daemon {

/// The command line of `opsmith run`, checked as far as it can be without probing the machine.
struct RunFlags {
  Plan plan;  ///< All but the origin's model, which may come from the environment.
  JudgeFlags judging;
  std::string agent_command;
  std::string claude_program;
  std::string model;
  std::string base_url;
  fs::path profile;  ///< Empty for the default.
  std::vector<fs::path> exposed;
  std::optional<uint16_t> http_port;
  uint16_t proxy_port = 0;
  bool strict = false;
  bool dry_run = false;
  std::vector<std::string> warnings;

  /// Nothing if it printed the help instead.
  static std::optional<RunFlags> parse(Arguments arguments);
};

}  // namespace opsmith::daemon
