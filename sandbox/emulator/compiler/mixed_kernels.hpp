// `__mix__(cubes, vectors)` is an annotation here, which the runtime cannot see.
#pragma once

#include <string>
#include <string_view>

namespace opsmith::emulator {

// Has each kernel of the module that is so annotated begin by declaring its task type.
std::string declare_mixed_kernels(std::string_view module);

}  // namespace opsmith::emulator
