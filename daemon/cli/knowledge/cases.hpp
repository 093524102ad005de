#pragma once

#include "skills/diagnosis/diagnosis.hpp"

namespace opsmith::daemon {

/// Warns of each case that had to be left out.
skills::Library read_library(const skills::KnowledgePaths& knowledge);

}  // namespace opsmith::daemon
