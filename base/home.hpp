#pragma once

#include "base/files.hpp"

namespace opsmith::base {

/// Where a user's opsmith keeps what belongs to no campaign: OPSMITH_HOME, else ~/.opsmith. It may not exist yet.
fs::path opsmith_home();

}  // namespace opsmith::base
