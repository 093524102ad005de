#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <string>
#include <vector>

namespace opsmith::sandbox::keeper {

// The same on every architecture, and missing from older systems' headers.
inline constexpr long kLandlockCreateRuleset = 444;
inline constexpr long kLandlockAddRule = 445;
inline constexpr long kLandlockRestrictSelf = 446;
/// Before this version, Landlock lets any file be truncated by its name.
inline constexpr int kLandlockWithTruncate = 3;
/// From this version on, Landlock also keeps signals inside the jail.
inline constexpr int kLandlockWithScopes = 6;
/// And from this one, it can close Unix sockets by their paths.
inline constexpr int kLandlockWithSockets = 9;

/// 0 where the kernel lacks it, or a container's filter refuses it.
inline int landlock_version() {
  constexpr unsigned kAskVersion = 1;
  const long version = ::syscall(kLandlockCreateRuleset, nullptr, 0, kAskVersion);
  return version > 0 ? static_cast<int>(version) : 0;
}

struct PathRules {
  std::vector<std::string> listable;
  std::vector<std::string> readable;
  std::vector<std::string> writable;
  bool allows_any_socket = false;  ///< Otherwise only those on these paths, where the kernel can see to that.
};

/// Closes every path but these. Absent ones are passed over. Returns false, with errno set, if it cannot.
bool restrict_paths(const PathRules& rules);

}  // namespace opsmith::sandbox::keeper
