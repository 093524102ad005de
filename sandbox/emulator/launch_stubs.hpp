// The `aclrtlaunch_<kernel>` functions that the toolkit's CMake rules generate, for hosts that cannot use `<<<>>>`.
#pragma once

#include <string>

#include "sandbox/emulator/kernel_search.hpp"

namespace opsmith::sandbox {

// "aclrtlaunch_<kernel>.h"
std::string launch_header_name(const KernelDefinition& kernel);

// Declares the stub, which takes the blocks, the stream, and then the kernel's arguments: a struct by its address.
std::string launch_header(const KernelDefinition& kernel);

// Defines the stub, when appended to the kernel's source.
std::string launch_stub(const KernelDefinition& kernel);

}  // namespace opsmith::sandbox
