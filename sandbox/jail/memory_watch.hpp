#pragma once

#include <cstddef>
#include <optional>

namespace opsmith::sandbox {

/// All jails that have this memory limit, whichever opsmith started them, may together hold a sixth more than it: by
/// default, seven eighths of the memory. Past that the largest must end. Returns what it holds, if that is the jail
/// of this process id. Cheap enough to call many times a second, from any thread.
std::optional<size_t> must_give_up_memory(int pid, size_t limit);

}  // namespace opsmith::sandbox
