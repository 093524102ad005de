#pragma once

#include "sandbox/jail/process.hpp"

namespace opsmith::daemon {

/// Lines of `NAME=value`, as in a `.env` file.
sandbox::Environment read_env_file(const fs::path& file);

}  // namespace opsmith::daemon
