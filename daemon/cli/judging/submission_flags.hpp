#pragma once

#include "daemon/cli/flags.hpp"
#include "sandbox/operators/operator.hpp"

namespace opsmith::daemon {

/// The flags that name one operator and one solution.
void declare_submission_flags(Flags& flags);
sandbox::Operator read_operator(const Flags& flags);
fs::path read_solution_path(const Flags& flags, const sandbox::Operator& op);

}  // namespace opsmith::daemon
