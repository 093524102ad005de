#pragma once

#include <map>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "trajectories/samples/sample.hpp"

namespace opsmith::trajectories {

inline constexpr const char* kManifestFile = "manifest.jsonl";
inline constexpr const char* kToolsFile = "tools.jsonl";
/// Names the side files, and shows that the folder is an export's.
inline constexpr const char* kStampFile = ".opsmith-export";

/// As the manifest has it.
OrderedJson to_json(const Provenance& provenance);
Provenance parse_provenance(const Json& entry);

/// A line of tools.jsonl.
std::string tools_entry(const std::string& id, const std::string& tools);

/// The files that the manifest in that folder lists.
std::set<std::string> files_in_manifest(const fs::path& folder);
/// The nearest folder above `file` that has an export's manifest. Empty if there is none.
fs::path export_above(const fs::path& file);

/// The manifest of an earlier export, for when that is read again.
class Manifest {
 public:
  /// Reads the one above that file. Without one, it is empty.
  void open_for(const fs::path& file);

  /// Null if it is not listed.
  Json find(const fs::path& file, size_t line) const;
  /// Gives a sample back what its file had no place for.
  void restore(const Json& entry, TrainingSample& sample) const;

 private:
  fs::path folder_;  ///< Of the last file.
  fs::path root_;
  std::map<std::pair<std::string, size_t>, std::string> entries_;
  std::map<std::string, std::string> tools_;
};

}  // namespace opsmith::trajectories
