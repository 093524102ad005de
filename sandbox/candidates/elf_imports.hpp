#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace opsmith::sandbox {

/// The symbols that a 64-bit shared library takes from others. Throws if the bytes are not such a library.
std::vector<std::string> elf_imports(std::string_view library);

}  // namespace opsmith::sandbox
