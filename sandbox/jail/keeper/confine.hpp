#pragma once

#include <cstddef>

namespace opsmith::sandbox::keeper {

struct Confinement {
  size_t file_bytes = 0;
  /// Root enters a user namespace in which it is an ordinary user.
  bool leave_root = false;
};

/// Restricts this process and all that it starts. Returns false, with errno set, at the first step that fails.
bool confine(const Confinement& confinement);

}  // namespace opsmith::sandbox::keeper
