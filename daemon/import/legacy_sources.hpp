#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "trajectories/import/importers.hpp"

namespace opsmith::daemon {

/// What there is to import.
struct LegacySources {
  std::map<std::string, std::set<fs::path>> transcripts;  ///< By session.
  std::set<fs::path> databases;
  std::set<fs::path> outputs;  ///< The old script's.

  /// Takes a file, or all that is under a folder. Throws if that is nothing.
  void add(const fs::path& source);
  /// Takes the transcripts and databases into that output folder's recording. Returns why some could not be read.
  std::vector<std::string> import_conversations(const fs::path& output, const trajectories::OnSession& on_session,
                                                const trajectories::OnWarning& on_warning) const;

 private:
  bool add_file(const fs::path& file);
  bool add_folder(const fs::path& folder);
};

/// The folders in it that are named like `3_Add`.
std::vector<fs::path> operator_folders(const fs::path& output);

}  // namespace opsmith::daemon
