#pragma once

#include <array>
#include <string>
#include <vector>

#include "sandbox/jail/jail.hpp"

namespace opsmith::sandbox {

inline constexpr std::array kSystemFolders{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"};
// Not all of /etc: to the kernel, a jail that root started is still root, and could read /etc/shadow.
inline constexpr std::array kSystemFiles{"/etc/alternatives", "/etc/hosts",      "/etc/ld.so.cache",
                                         "/etc/localtime",    "/etc/os-release", "/sys/devices/system/cpu"};

/// Runs `command` under the keeper. `launcher` is the command line up to and including the keeper's path and any
/// flags that the kind of jail needs.
Outcome run_kept(std::vector<std::string> launcher, const Command& command, const Access& access,
                 const Supervision& supervision);

/// For root: adds the keeper's flags that put a jail in the groups of its device nodes.
void join_device_groups(const Access& access, std::vector<std::string>& launcher);

/// Throws unless a trivial command runs in the jail.
void require_working(const Jail& jail);

/// A jail that held half of all the memory has brought the shortage on itself.
Outcome::End end_for_want_of_memory(size_t held, const Limits& limits);

}  // namespace opsmith::sandbox
