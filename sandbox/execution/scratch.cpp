#include "sandbox/execution/scratch.hpp"

#include <vector>

namespace opsmith::sandbox {

ProcessScratch::ProcessScratch(const fs::path& parent) {
  const auto alone = base::FileLock::acquire(parent / ".lock", {});
  for (const fs::path& folder : std::vector<fs::path>(fs::directory_iterator(parent), {})) {
    std::error_code vanished;
    if (!folder.filename().native().starts_with("process-") || !fs::exists(folder / ".lock", vanished)) continue;
    if (base::FileLock::try_acquire(folder / ".lock")) base::remove_tree(folder);
  }
  in_use_ = base::FileLock::try_acquire(folder_.emplace(parent, "process-").path() / ".lock");
}

}  // namespace opsmith::sandbox
