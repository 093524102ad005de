#pragma once

#include <map>
#include <string>

#include "base/files.hpp"

namespace opsmith::daemon {

/// What an output folder's batch_report.md says, whether the old script wrote it or opsmith.
struct BatchReport {
  fs::path benchmark;
  std::string level;
  std::map<std::string, std::string> claims;  ///< Each operator's status, in the report's words.

  /// Empty if there is none.
  static BatchReport of(const fs::path& output);
};

/// The final status in the summary that an agent of the old profile leaves in its trace.md, or empty.
std::string agents_own_claim(const fs::path& operator_folder);

}  // namespace opsmith::daemon
