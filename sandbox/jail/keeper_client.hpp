#pragma once

#include <string>
#include <vector>

#include "sandbox/jail/jail.hpp"

namespace opsmith::sandbox {

/// Runs `command` under the keeper. `launcher` is the command line up to and including the keeper's path and any
/// flags that the kind of jail needs.
Outcome run_kept(std::vector<std::string> launcher, const Command& command, const Limits& limits,
                 const Supervision& supervision);

}  // namespace opsmith::sandbox
