#pragma once

#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

// The tarball carries the program's libraries, glibc among them, in lib/opsmith/runtime.

/// What a jail must see to run `Installation::program`.
std::vector<fs::path> program_files(const fs::path& program);

/// Has iconv use the carried glibc's converters, if there are any. Call it before any thread starts.
void use_carried_converters();

}  // namespace opsmith::sandbox
