#pragma once

#include "daemon/cli/flags.hpp"
#include "daemon/config.hpp"

namespace opsmith::daemon {

/// The file in `--config`, or else the usual one. Empty if there is none.
inline fs::path config_file(const Flags& flags, const sandbox::Environment& environment) {
  return flags.has("--config") ? typed_path(flags.text("--config"), "--config") : default_config_file(environment);
}

}  // namespace opsmith::daemon
