#pragma once

#include <map>
#include <optional>

#include "base/files.hpp"
#include "base/json.hpp"
#include "trajectories/datasets/lines.hpp"
#include "trajectories/export/manifest.hpp"

namespace opsmith::trajectories {

/// Where an export goes. It takes the place of an earlier export only once it is whole.
class ExportFolder {
 public:
  /// Throws if the folder holds anything that no export wrote.
  explicit ExportFolder(const fs::path& path);
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;
  ~ExportFolder();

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
  bool is_new_ = false;
  std::optional<base::ScratchDir> staging_;
  std::optional<base::FileLock> lock_;
  std::map<std::string, LineWriter> open_;
  std::map<size_t, std::string> tool_ids_;
  size_t count_ = 0;
};

}  // namespace opsmith::trajectories
