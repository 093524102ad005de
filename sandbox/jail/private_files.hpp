#pragma once

#include <vector>

#include "base/files.hpp"

namespace opsmith::sandbox {

/// Whether its own mode closes a file or a folder to other users.
bool is_private(const fs::file_status& status);

/// The files and folders within `folders` that are closed to other users. A jail could read them all the same, with the
/// user's own uid or as copies. What lies in `passed_over` is not looked at. Throws if there are too many to hide.
std::vector<fs::path> find_private_files(const std::vector<fs::path>& folders,
                                         const std::vector<fs::path>& passed_over);

}  // namespace opsmith::sandbox
