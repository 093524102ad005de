#pragma once

#include "daemon/cli/flags.hpp"
#include "daemon/service/notifier.hpp"

namespace opsmith::daemon {

void declare_notify_flags(Flags& flags);
NotifyTarget read_notify_flags(const Flags& flags);

}  // namespace opsmith::daemon
