#include "sandbox/jail/private_files.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace opsmith::sandbox {
namespace {

/// Each is a mount in every agent's jail.
constexpr size_t kMostPrivateFiles = 1000;

}  // namespace

bool is_private(const fs::file_status& status) {
  const fs::perms needed = fs::is_directory(status) ? fs::perms::others_exec : fs::perms::others_read;
  return (status.permissions() & needed) == fs::perms::none;
}

std::vector<fs::path> find_private_files(const std::vector<fs::path>& folders,
                                         const std::vector<fs::path>& passed_over) {
  std::vector<fs::path> found;
  for (const fs::path& folder : folders) {
    if (!fs::is_directory(folder)) continue;
    for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied), end;
         entry != end; ++entry) {
      std::error_code vanished;
      const bool is_passed_over = std::ranges::count(passed_over, entry->path()) > 0;
      const bool is_closed = is_private(entry->symlink_status(vanished));
      if (is_passed_over || is_closed) entry.disable_recursion_pending();
      if (is_closed && !is_passed_over) found.push_back(entry->path());
      if (found.size() > kMostPrivateFiles) {
        throw base::Error(
            "{} holds over {} files that are closed to other users, and so to agents; open them with "
            "chmod -R o+rX, or expose less",
            folder.native(), kMostPrivateFiles);
      }
    }
  }
  return found;
}

}  // namespace opsmith::sandbox
