#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace opsmith::sandbox::keeper {

using ProcessTree = std::multimap<pid_t, pid_t>;

/// Every process, under its parent.
ProcessTree read_process_tree();
std::vector<pid_t> descendants_of(pid_t pid, const ProcessTree& tree);
/// Every process below this one. Orphans count, because the keeper adopts them.
std::vector<pid_t> descendants();
/// Whether this process or thread is one of those.
bool is_descendant(pid_t pid);

/// Empty if the process has gone.
std::string proc_file(pid_t pid, const char* name);

/// Resident memory that no file backs.
size_t private_memory(pid_t pid);

/// Returns when no descendant is left, not even as a zombie.
void end_descendants();

}  // namespace opsmith::sandbox::keeper
