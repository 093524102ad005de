#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/files.hpp"
#include "base/json.hpp"
#include "trajectories/lines.hpp"
#include "trajectories/sample.hpp"

namespace opsmith::trajectories {

inline constexpr const char* kManifestFile = "manifest.jsonl";
inline constexpr const char* kToolsFile = "tools.jsonl";

/// Where an export goes. It takes the place of an earlier export only once it is whole.
class ExportFolder {
 public:
  /// Throws if the folder holds anything that no export wrote.
  explicit ExportFolder(const fs::path& path);

  /// Each lists the sample in the manifest, with what is known `about` it.
  void add_file(const std::string& name, std::string_view content, const OrderedJson& about);
  void add_line(const std::string& name, std::string_view line, const OrderedJson& about);
  void close_lines(const std::string& name);
  /// A report, or a description for a loader.
  void add_side_file(const std::string& name, std::string_view content) const;
  void add_folder(const std::string& name) const { fs::create_directories(staging_->path() / name); }
  /// Returns the id under which tools.jsonl has them.
  std::string add_tools(const std::string& tools);

  size_t count() const { return count_; }
  void commit();

 private:
  void require_only_exports() const;
  void list(const std::string& name, size_t line, const OrderedJson& about);

  fs::path path_;
  std::optional<base::FileLock> lock_;
  std::optional<base::ScratchDir> staging_;
  std::map<std::string, LineWriter> open_;
  std::map<size_t, std::string> tool_ids_;
  size_t count_ = 0;
};

/// As the manifest has it.
OrderedJson to_json(const Provenance& provenance);
Provenance parse_provenance(const Json& entry);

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
  void restore(const Json& entry, Sample& sample) const;

 private:
  fs::path folder_;  ///< Of the last file.
  fs::path root_;
  std::map<std::pair<std::string, size_t>, std::string> entries_;
  std::map<std::string, std::string> tools_;
};

}  // namespace opsmith::trajectories
