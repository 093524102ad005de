#pragma once

#include <optional>

#include "daemon/api/access.hpp"
#include "daemon/campaign/plan.hpp"
#include "daemon/service/notifier.hpp"
#include "daemon/setup/agent_options.hpp"
#include "daemon/setup/judge_options.hpp"

namespace opsmith::daemon {

/// What `opsmith run` is asked for, checked as far as it can be without probing the machine.
struct RunOptions {
  Plan plan;
  JudgeOptions judging;
  AgentOptions agent;
  std::string layout;
  bool hosts_project = false;  ///< Whether the profile is the working directory's.
  fs::path profile;            ///< Empty for the default.
  std::vector<fs::path> exposed;
  sandbox::Environment variables;
  std::optional<HttpAccess> http;
  uint16_t proxy_port = 0;
  bool strict = false;
  NotifyTarget notify_target;
  /// The command line without what must happen only once, such as `--fresh`.
  std::vector<std::string> resuming_arguments;
  std::vector<std::string> warnings;
};

}  // namespace opsmith::daemon
