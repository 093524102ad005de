#pragma once

#include "base/files.hpp"

namespace opsmith::sandbox {

/// This process's folder among those of others. Making one removes those whose process was killed.
class ProcessScratch {
 public:
  explicit ProcessScratch(const fs::path& parent);

  const fs::path& path() const { return folder_->path(); }

 private:
  std::optional<base::ScratchDir> folder_;
  std::optional<base::FileLock> in_use_;  ///< Closed first, since NFS keeps a folder that holds an open file.
};

}  // namespace opsmith::sandbox
