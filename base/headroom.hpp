#pragma once

#include "base/files.hpp"

namespace opsmith::base {

// Each is the least of the machine's, and of this process's cgroup and those above it. `root` stands for `/`.

size_t total_memory(const fs::path& root = "/");
/// Bytes that could be used without swapping.
size_t available_memory(const fs::path& root = "/");
size_t usable_cores(const fs::path& root = "/");

enum class DiskState { roomy, low, full };

/// Low is under a twentieth of the disk, but between 32 MiB and 1 GiB; full is under 16 MiB, or out of inodes.
DiskState disk_state(const fs::path& folder);

}  // namespace opsmith::base
