#pragma once

#include "daemon/cli/flags.hpp"
#include "daemon/setup/run_options.hpp"

namespace opsmith::daemon {

/// The command line of `opsmith run`.
struct RunFlags : RunOptions {
  std::string backend_notice;
  bool dry_run = false;
  bool detach = false;
  bool names_devices = false;

  /// Nothing if it printed the help instead.
  static std::optional<RunFlags> parse(const std::string& command, Arguments arguments);
};

}  // namespace opsmith::daemon
