#pragma once

#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

// The tarball carries the program's libraries, glibc among them, in lib/opsmith/runtime.

/// What a jail must see to run `Installation::program`.
std::vector<fs::path> program_files(const fs::path& program);

}  // namespace opsmith::sandbox
