#pragma once

#include <string>

#include "acl/acl.h"

namespace opsmith::emulator {

// Leaves the message for aclGetRecentErrMsg, and returns the code.
aclError fail(aclError code, std::string message);

}  // namespace opsmith::emulator
