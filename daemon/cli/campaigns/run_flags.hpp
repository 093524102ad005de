#pragma once

#include <optional>

#include "daemon/api/access.hpp"
#include "daemon/campaign/plan.hpp"
#include "daemon/cli/campaigns/agent_flags.hpp"
#include "daemon/cli/judging/judge_flags.hpp"
#include "daemon/service/notifier.hpp"

namespace opsmith::daemon {

/// The command line of `opsmith run`, checked as far as it can be without probing the machine.
struct RunFlags {
  Plan plan;
  JudgeFlags judging;
  AgentFlags agent;
  std::string layout;
  bool hosts_project = false;  ///< Whether the profile is the working directory's.
  fs::path profile;            ///< Empty for the default.
  std::vector<fs::path> exposed;
  sandbox::Environment variables;
  std::optional<HttpAccess> http;
  uint16_t proxy_port = 0;
  bool strict = false;
  bool dry_run = false;
  bool detach = false;
  bool names_devices = false;
  NotifyTarget notify_target;
  /// The command line without what must happen only once, such as `--fresh`.
  std::vector<std::string> resuming_arguments;
  std::vector<std::string> warnings;

  /// Nothing if it printed the help instead.
  static std::optional<RunFlags> parse(const std::string& command, Arguments arguments);
};

}  // namespace opsmith::daemon
