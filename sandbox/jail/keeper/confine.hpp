#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <vector>

namespace opsmith::sandbox::keeper {

struct Confinement {
  size_t file_bytes = 0;
  /// Root enters a user namespace in which it is an ordinary user.
  bool leave_root = false;

  std::vector<gid_t> groups;

  // The rest serves where there are no namespaces.
  uid_t uid = 0;  ///< Root becomes this user, unless it is 0.
  bool no_network = false;
  /// If any is given, Landlock closes all other paths.
  std::vector<std::string> readable;
  std::vector<std::string> writable;
};

/// Restricts this process and all that it starts. Returns false, with errno set, at the first step that fails.
bool confine(const Confinement& confinement);

}  // namespace opsmith::sandbox::keeper
