#pragma once

#include <sys/types.h>

#include <cstddef>
#include <vector>

namespace opsmith::sandbox::keeper {

/// Every process below this one. Orphans count, because the keeper adopts them.
std::vector<pid_t> descendants();

/// Resident memory that no file backs.
size_t private_memory(pid_t pid);

/// Returns when no descendant is left, not even as a zombie.
void end_descendants();

}  // namespace opsmith::sandbox::keeper
