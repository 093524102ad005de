#pragma once

#include <sys/types.h>

#include <cstddef>
#include <vector>

#include "sandbox/jail/keeper/landlock.hpp"

namespace opsmith::sandbox::keeper {

struct Confinement {
  size_t file_bytes = 0;
  /// Root enters a user namespace in which it is an ordinary user.
  bool leave_root = false;

  /// It cannot bring SIGKILL or SIGTERM on itself, so those come from outside.
  bool no_self_kill = false;

  std::vector<gid_t> groups;

  // The rest serves where there are no namespaces.
  uid_t uid = 0;  ///< Root becomes this user, unless it is 0.
  bool no_network = false;
  PathRules paths;  ///< If any is given, Landlock closes all others.
};

/// For root. Returns false, with errno set, if it cannot.
bool become(uid_t uid, const std::vector<gid_t>& groups);

/// Restricts this process and all that it starts. Returns false, with errno set, at the first step that fails.
bool confine(const Confinement& confinement);

}  // namespace opsmith::sandbox::keeper
