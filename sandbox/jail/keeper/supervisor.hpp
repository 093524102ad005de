// A jail that runs under the user's own uid could change the modes of that user's files, connect to their sockets and
// signal their processes: Landlock never stops the first, and the others only in late versions. So seccomp hands those
// calls to the keeper, which makes them itself if they stay inside the jail. A second thread of the jail's cannot then
// change a path after it has been checked.
#pragma once

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace opsmith::sandbox::keeper {

struct SupervisorRules {
  std::vector<std::string> folders;  ///< The jail's own.
  std::string socket;                ///< The one outside them that it may connect to, if any.
  std::string device;                ///< A node of its card, if it has one. The driver's services have sockets too.
};

/// In the jail's first process. Returns the descriptor on which its calls arrive, or none, with errno set.
base::Fd hand_over_calls(const SupervisorRules& rules);

/// In the keeper. Answers those calls until the jail is empty.
void supervise(const base::Fd& listener, const SupervisorRules& rules);

}  // namespace opsmith::sandbox::keeper
